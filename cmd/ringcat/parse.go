package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"ringcat/internal/common/cli"
	"ringcat/internal/common/text"
	"ringcat/internal/netcat"
	"ringcat/internal/netcat/proxy"
	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/stream"
)

// options is a command line. Parsing fills in what a flag sets directly, and
// check works out the rest of the Command.
type options struct {
	netcat.Command
	args  []string
	flags *pflag.FlagSet
	used  []*flag // in the order of the table

	listens        int // how many -l
	wait, deadline time.Duration
	port, record   string
	readyFD        int

	allowed, allowedFiles, denied, deniedFiles []string

	exec, shell string
	execArgs    []string // the words after -e PROGRAM, where they are the program's

	keyFile, job string
	tls          secure.TLSOptions

	proxy, proxyUser, login string
	protocol                proxy.Protocol
	proxyDNS                netcat.ProxyDNS
}

func newOptions(name string, args []string) *options {
	o := &options{args: args, flags: cli.NewFlags(), proxyDNS: netcat.DNSRemote}
	o.Name = name
	o.Quit = stream.Never
	o.Rules.Idle = stream.Never
	o.flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(aliases[name], name))
	})
	for _, section := range o.table() {
		for i := range section.flags {
			section.flags[i].define(o.flags)
		}
	}
	return o
}

// switchedOn is the value that pflag gives to a switch.
const switchedOn = "true"

func (f *flag) define(flags *pflag.FlagSet) {
	letter, long, _ := strings.Cut(f.name, " ")
	if len(letter) > 1 {
		letter, long = "", f.name
	}
	defined := flags.VarPF(f, cmp.Or(long, letter), letter, f.help)
	if f.value == "" {
		defined.NoOptDefVal = switchedOn
	}
	if f.choices != "" {
		cli.Offer(flags, defined.Name, strings.Fields(f.choices)...)
	}
}

// Set, with Type and String, makes a flag a pflag.Value.
func (f *flag) Set(s string) error {
	if f.value == "" && s != switchedOn {
		return errors.New("it takes no value")
	}
	if f.set == nil {
		return nil
	}
	return f.set(s)
}

func (f *flag) Type() string   { return f.value }
func (f *flag) String() string { return "" }

// id is the name by which the table and given refer to a flag: its letter, if it has one.
func (f *flag) id() string {
	id, _, _ := strings.Cut(f.name, " ")
	return id
}

// A usageError is followed by the synopsis.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// parse words its errors as getopt does, since scripts tell netcats apart by them.
func (o *options) parse() error {
	err := o.flags.Parse(o.args)
	o.flags.VisitAll(func(f *pflag.Flag) {
		if f.Changed {
			o.used = append(o.used, f.Value.(*flag))
		}
	})
	if e, ok := errors.AsType[*pflag.NotExistError](err); ok {
		name := e.GetSpecifiedName()
		if feature := unsupported[name]; feature != "" {
			return fmt.Errorf("%s (%s) is not supported", dashed(name), feature)
		}
		if e.GetSpecifiedShortnames() != "" {
			return usagef("invalid option -- '%s'", name)
		}
		return usagef("unrecognized option '--%s'", name)
	}
	if e, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		if e.GetSpecifiedShortnames() != "" {
			return usagef("option requires an argument -- '%s'", e.GetSpecifiedName())
		}
		return usagef("option '--%s' requires an argument", e.GetSpecifiedName())
	}
	if e, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("%s %s: %w", o.asTyped(e.GetFlag().Name), text.Excerpt(e.GetValue()), e.Unwrap())
	}
	return err
}

// lookup finds a flag by its letter or its long name.
func (o *options) lookup(name string) *pflag.Flag {
	if len(name) == 1 {
		return o.flags.ShorthandLookup(name)
	}
	return o.flags.Lookup(name)
}

// given reports whether a flag was used.
func (o *options) given(name string) bool { return o.lookup(name).Changed }

// firstGiven is the first of some flags, with spaces between them, that was used, or "".
func (o *options) firstGiven(flags string) string {
	for flag := range strings.FieldsSeq(flags) {
		if o.given(flag) {
			return flag
		}
	}
	return ""
}

func (o *options) keyed() bool { return o.given("key") || o.given("job") }

// asTyped spells a flag by its letter, unless the command line has its long name.
func (o *options) asTyped(name string) string {
	flag := o.lookup(name)
	long := "--" + flag.Name
	for _, word := range o.args {
		if word == long || strings.HasPrefix(word, long+"=") {
			return long
		}
	}
	return dashed(cmp.Or(flag.Shorthand, flag.Name))
}

func dashed(flag string) string {
	if len(flag) == 1 {
		return "-" + flag
	}
	return "--" + flag
}
