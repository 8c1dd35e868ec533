package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
)

// A usageError is followed by the synopsis.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// unsupported names what nc or ncat offers under a flag that ringcat lacks.
func unsupported(flag string) (feature string) {
	return map[string]string{
		"S":           "TCP MD5 signatures",
		"V":           "routing tables",
		"Z":           "DCCP",
		"g":           "source routing",
		"sctp":        "SCTP",
		"vsock":       "virtual machine sockets",
		"broker":      "connection brokering",
		"chat":        "a chat server",
		"lua-exec":    "Lua scripts",
		"hex-dump":    "a hexadecimal record",
		"ssl-ciphers": "OpenSSL's cipher lists",
	}[flag]
}

// parse words its errors as getopt does, since scripts tell netcats apart by them.
func (o *options) parse(args []string) error {
	err := o.flags.Parse(args)
	if e, ok := errors.AsType[*pflag.NotExistError](err); ok {
		name := e.GetSpecifiedName()
		switch {
		case unsupported(name) != "":
			return fmt.Errorf("%s (%s) is not supported", dashed(name), unsupported(name))
		case e.GetSpecifiedShortnames() != "":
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

// names gives a flag that has only a letter a long name that cannot be typed.
func names(flag string) (long, short string) {
	if short, long, both := strings.Cut(flag, " "); both {
		return long, short
	}
	if len(flag) == 1 {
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
