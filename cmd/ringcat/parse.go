package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
)

// A usageError is followed by the synopsis.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// unsupported is what nc or ncat offers under these flags, and ringcat does not.
var unsupported = [...]struct{ flag, feature string }{
	{"S", "TCP MD5 signatures"},
	{"V", "routing tables"},
	{"Z", "DCCP"},
	{"g", "source routing"},
	{"sctp", "SCTP"},
	{"vsock", "virtual machine sockets"},
	{"broker", "connection brokering"},
	{"chat", "a chat server"},
	{"lua-exec", "Lua scripts"},
	{"hex-dump", "a hexadecimal record"},
	{"ssl-ciphers", "OpenSSL's cipher lists"},
}

// parse words its errors as getopt does, since scripts tell netcats apart by them.
func (o *options) parse() error {
	err := o.flags.Parse(o.args)
	if e, ok := errors.AsType[*pflag.NotExistError](err); ok {
		name := e.GetSpecifiedName()
		for _, u := range unsupported {
			if u.flag == name {
				return fmt.Errorf("%s (%s) is not supported", dashed(name), u.feature)
			}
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
		flag := cmp.Or(e.GetFlag().Shorthand, e.GetFlag().Name)
		return fmt.Errorf("%s %s: %w", dashed(flag), text.Excerpt(e.GetValue()), e.Unwrap())
	}
	return err
}

// names splits a flag into its long name and its letter, either of which may be missing.
func names(flag string) (long, short string) {
	if short, long, both := strings.Cut(flag, " "); both {
		return long, short
	}
	if len(flag) == 1 {
		return "", flag
	}
	return flag, ""
}

// mayUse reports whether the command line could hold a flag. Defining only such
// flags makes every start quicker.
func (o *options) mayUse(long, short string) bool {
	return slices.ContainsFunc(o.args, func(word string) bool {
		if name, isLong := strings.CutPrefix(word, "--"); isLong {
			return long != "" && strings.HasPrefix(name, long)
		}
		return short != "" && strings.HasPrefix(word, "-") && strings.Contains(word, short)
	})
}

// pflagName gives a flag that has only a letter a long name that cannot be typed.
func pflagName(long, short string) string { return cmp.Or(long, "-"+short) }

func (o *options) value(flag string, set func(string) error) {
	long, short := names(flag)
	if o.mayUse(long, short) {
		o.flags.FuncP(pflagName(long, short), short, "", set)
	}
}

func (o *options) toggle(flag string, set func()) {
	long, short := names(flag)
	if !o.mayUse(long, short) {
		return
	}
	o.flags.BoolFuncP(pflagName(long, short), short, "", func(s string) error {
		if s != "true" {
			return errors.New("it takes no value")
		}
		set()
		return nil
	})
}

// lookup finds a flag by its letter or its long name. It may return nil for one that was not used.
func (o *options) lookup(name string) *pflag.Flag {
	if len(name) == 1 {
		return o.flags.ShorthandLookup(name)
	}
	return o.flags.Lookup(name)
}

// given reports whether a flag was used.
func (o *options) given(name string) bool {
	flag := o.lookup(name)
	return flag != nil && flag.Changed
}

// asTyped spells a flag that was used by its long name, if the command line does.
func (o *options) asTyped(name string) string {
	long := "--" + o.lookup(name).Name
	for _, word := range o.args {
		if word == long || strings.HasPrefix(word, long+"=") {
			return long
		}
	}
	return dashed(name)
}

// firstGiven is the first of some flags, with spaces between them, that was used, or "".
func (o *options) firstGiven(flags string) string {
	for flag := range strings.FieldsSeq(flags) {
		if o.given(flag) {
			return flag
		}
	}
	return ""
}

func dashed(flag string) string {
	if len(flag) == 1 {
		return "-" + flag
	}
	return "--" + flag
}

// The functions below each make the setter for a flag's value.

func word(to *string) func(string) error {
	return func(s string) error {
		*to = s
		return nil
	}
}

func parsed[T any](to *T, parse func(string) (T, error)) func(string) error {
	return func(s string) (err error) {
		*to, err = parse(s)
		return err
	}
}

func seconds(to *time.Duration) func(string) error { return (*arg.Seconds)(to).Set }

func number(to *int, least, most int) func(string) error {
	return func(s string) error {
		n, err := strconv.Atoi(s)
		if err != nil || n < least || n > most {
			return fmt.Errorf("want a number from %d to %d", least, most)
		}
		*to = n
		return nil
	}
}
