// Package arg reads the values that people type, such as ports and times. Numbers
// are always decimal, so 010 is ten and 0x50 is an error.
package arg

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Digits reports whether s is one or more decimal digits.
func Digits(s string) bool {
	return s != "" && strings.Trim(s, "0123456789") == ""
}

// Port reads a port that can be dialled.
func Port(s string) (uint16, error) {
	if !Digits(s) {
		return 0, fmt.Errorf("port %.40q is not a decimal number", s)
	}
	n, err := strconv.ParseUint(s, 10, 16)
	if err != nil || n == 0 {
		return 0, fmt.Errorf("port %.40q is out of range: use 1 to 65535", s)
	}
	return uint16(n), nil
}

// FileName refuses the empty name that an unset variable gives.
func FileName(s string) (string, error) {
	if s == "" {
		return "", errors.New("want the name of a file")
	}
	return s, nil
}

// Into makes a flag's setter of a function that parses its value.
func Into[T any](target *T, parse func(string) (T, error)) func(string) error {
	return func(value string) (err error) {
		*target, err = parse(value)
		return err
	}
}

// Seconds is a flag value for a time: 2, 0.5, 500ms or 3m.
type Seconds time.Duration

// Set implements pflag.Value.
func (s *Seconds) Set(value string) error {
	if Digits(strings.Replace(value, ".", "", 1)) {
		value += "s"
	}
	d, err := time.ParseDuration(value)
	if err != nil || d < 0 {
		return errors.New("want a time such as 2, 0.5 or 500ms")
	}
	*s = Seconds(d)
	return nil
}

// String gives the time in seconds, in a form that Set reads back.
func (s Seconds) String() string {
	if s < 0 {
		return time.Duration(s).String()
	}
	exact := fmt.Sprintf("%d.%09d", s/1e9, s%1e9)
	return strings.TrimSuffix(strings.TrimRight(exact, "0"), ".")
}

// Type implements pflag.Value.
func (Seconds) Type() string { return "seconds" }
