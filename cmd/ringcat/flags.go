package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
	"ringcat/internal/netcat"
	"ringcat/internal/netcat/proxy"
	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
	"ringcat/internal/netcat/stream"
)

// options is a command line. Parsing fills in what a flag sets directly, and
// check works out the rest of the Command.
type options struct {
	netcat.Command
	flags *pflag.FlagSet

	listens                 int // how many -l
	wait, deadline          time.Duration
	port, record            string
	keyFile, job            string
	exec, shell             string
	proxy, proxyUser, login string
	protocol                proxy.Protocol
	allowed                 []func(*sock.Allow) error
}

// A usageError is followed by the synopsis.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// refused is what other netcats offer under these flags, and ringcat does not.
var refused = [...]struct{ flag, feature string }{
	{"F", "passing the socket's descriptor"}, {"S", "TCP MD5 signatures"},
	{"V", "routing tables"}, {"Z", "DCCP"}, {"ssl", "TLS"},
}

func newOptions(name string) *options {
	o := &options{flags: pflag.NewFlagSet(name, pflag.ContinueOnError)}
	o.Name, o.Quit, o.Rules.Idle = name, stream.Never, stream.Never

	// A flag is "x", "long" or "x long". These are asked for with given.
	for _, flag := range [...]string{
		"h", "help", "version", "d recv-only", "N", "r", "z", "no-shutdown", "send-only", "until-close",
		"progress", "allow-any", "lines", "send", "route",
	} {
		o.toggle(flag, func() {})
	}
	for _, r := range refused {
		o.toggle(r.flag, func() {})
	}
	o.toggle("4", func() { o.Socket.Family = sock.IPv4 })
	o.toggle("6", func() { o.Socket.Family = sock.IPv6 })
	o.toggle("b", func() { o.Socket.Broadcast = true })
	o.toggle("C crlf", func() { o.Rules.CRLF = true })
	o.toggle("D", func() { o.Socket.Debug = true })
	o.toggle("k keep-open", func() { o.Keep = true })
	o.toggle("l listen", func() { o.listens++ })
	o.toggle("n nodns", func() { o.Socket.Numeric = true })
	o.toggle("t telnet", func() { o.Rules.Telnet = true })
	o.toggle("U unixsock", func() { o.Unix = true })
	o.toggle("u udp", func() { o.Socket.Datagrams = true })
	o.toggle("v verbose", func() { o.Verbose = true })

	o.value("I", number(&o.Socket.ReceiveBuffer, 1, 1<<30))
	o.value("O", number(&o.Socket.SendBuffer, 1, 1<<30))
	o.value("M", number(&o.Socket.TTL, 0, 255))
	o.value("m", number(&o.Socket.MinTTL, 0, 255))
	o.value("W", number(&o.Rules.MaxReads, 1, math.MaxInt32))
	o.value("T", func(s string) (err error) { o.Socket.TOS, err = sock.ParseTOS(s); return err })

	o.value("w", seconds(&o.wait))
	o.value("G wait", seconds(&o.ConnectLimit))
	o.value("idle-timeout", seconds(&o.Rules.Idle))
	o.value("i delay", seconds(&o.Rules.Interval))
	o.value("retry", seconds(&o.Retry))
	o.value("deadline", seconds(&o.deadline))
	o.value("q", func(s string) error {
		s, negative := strings.CutPrefix(s, "-")
		err := seconds(&o.Quit)(s)
		if negative && o.Quit > 0 {
			o.Quit = stream.Never
		}
		return err
	})

	o.value("p source-port", word(&o.port))
	o.value("s source", word(&o.Socket.Source))
	o.value("o output", word(&o.record))
	o.value("e exec", word(&o.exec))
	o.value("c sh-exec", word(&o.shell))
	o.value("x", word(&o.proxy))
	o.value("proxy", word(&o.proxy))
	o.value("P", word(&o.proxyUser))
	o.value("proxy-auth", word(&o.login))
	o.value("X proxy-type", func(s string) (err error) { o.protocol, err = proxy.ParseProtocol(s); return err })

	o.value("key", word(&o.keyFile))
	o.value("job", func(s string) error { o.job = s; return secure.CheckJob(s) })
	o.value("call-from", word(&o.CallFrom))
	o.toggle("strict", func() { o.Strict = true })

	o.value("ready-fd", func(s string) (err error) { o.Ready, err = inherited(s); return err })
	allow := func(add func(*sock.Allow, string) error) func(string) error {
		return func(s string) error {
			o.allowed = append(o.allowed, func(a *sock.Allow) error { return add(a, s) })
			return nil
		}
	}
	o.value("allow", allow((*sock.Allow).Add))
	o.value("allow-file", allow((*sock.Allow).AddFile))
	return o
}

// names gives a flag that has only a letter a long name that cannot be typed.
func names(flag string) (long, short string) {
	if short, long, both := strings.Cut(flag, " "); both {
		return long, short
	} else if len(flag) == 1 {
		return "-" + flag, flag
	}
	return flag, ""
}

func (o *options) value(flag string, set func(string) error) {
	long, short := names(flag)
	o.flags.FuncP(long, short, "", set)
}

func (o *options) toggle(flag string, set func()) {
	long, short := names(flag)
	o.flags.BoolFuncP(long, short, "", func(s string) error {
		if s != "true" {
			return errors.New("it takes no value")
		}
		set()
		return nil
	})
}

// given reports whether a flag, by its letter or its long name, was used.
func (o *options) given(flag string) bool {
	if len(flag) == 1 {
		return o.flags.ShorthandLookup(flag).Changed
	}
	return o.flags.Lookup(flag).Changed
}

func dashed(flag string) string {
	if len(flag) == 1 {
		return "-" + flag
	}
	return "--" + flag
}

// parse words its errors as getopt does, since scripts tell netcats apart by them.
func (o *options) parse(args []string) error {
	err := o.flags.Parse(args)
	for _, r := range refused {
		if o.given(r.flag) {
			return fmt.Errorf("%s (%s) is not supported", dashed(r.flag), r.feature)
		}
	}
	if e, ok := errors.AsType[*pflag.NotExistError](err); ok {
		switch name := e.GetSpecifiedName(); {
		case e.GetSpecifiedShortnames() != "":
			return usagef("invalid option -- '%s'", name)
		case strings.HasPrefix(name, "ssl-"):
			return fmt.Errorf("--%s (TLS) is not supported", name)
		default:
			return usagef("unrecognized option '--%s'", name)
		}
	}
	if e, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		if e.GetSpecifiedShortnames() != "" {
			return usagef("option requires an argument -- '%s'", e.GetSpecifiedName())
		}
		return usagef("option '--%s' requires an argument", e.GetSpecifiedName())
	}
	if e, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		flag := e.GetFlag().Shorthand
		if flag == "" {
			flag = e.GetFlag().Name
		}
		return fmt.Errorf("%s %s: %w", dashed(flag), text.Excerpt(e.GetValue()), e.Unwrap())
	}
	return err
}

func word(to *string) func(string) error {
	return func(s string) error { *to = s; return nil }
}

func seconds(to *time.Duration) func(string) error { return (*arg.Seconds)(to).Set }

func number(to *int, least, most int) func(string) error {
	return func(s string) (err error) {
		if *to, err = strconv.Atoi(s); err != nil || *to < least || *to > most {
			return fmt.Errorf("want a number from %d to %d", least, most)
		}
		return nil
	}
}

// inherited is a descriptor that the parent left open for writing.
func inherited(s string) (*os.File, error) {
	var fd int
	if err := number(&fd, 1, math.MaxInt32)(s); err != nil {
		return nil, errors.New("want a descriptor's number, such as 3")
	}
	// One that closes on exec was not inherited: it is the Go runtime's own.
	if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC != 0 {
		return nil, fmt.Errorf("the descriptor is not open: add %d>FILE", fd)
	}
	switch fd {
	case unix.Stdout:
		return os.Stdout, nil
	case unix.Stderr:
		return os.Stderr, nil
	}
	return os.NewFile(uintptr(fd), "--ready-fd"), nil
}
