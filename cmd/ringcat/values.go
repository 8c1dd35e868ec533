package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ringcat/internal/common/arg"
	"ringcat/internal/netcat"
	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/stream"
)

// The functions down to number each make the setter of a flag.

func assign[T any](to *T, value T) func(string) error {
	return arg.Into(to, func(string) (T, error) { return value, nil })
}

func on(to *bool) func(string) error { return assign(to, true) }

func count(to *int) func(string) error {
	return arg.Into(to, func(string) (int, error) { return *to + 1, nil })
}

func word(to *string) func(string) error {
	return arg.Into(to, func(s string) (string, error) { return s, nil })
}

func list(to *[]string) func(string) error {
	return arg.Into(to, func(s string) ([]string, error) { return append(*to, s), nil })
}

func seconds(to *time.Duration) func(string) error { return (*arg.Seconds)(to).Set }

func number(to *int, least, most int) func(string) error {
	return arg.Into(to, func(s string) (int, error) {
		n, err := strconv.Atoi(s)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("want a number from %d to %d", least, most)
		}
		return n, nil
	})
}

// parseQuit reads -q, where a negative time is the same as none.
func parseQuit(s string) (time.Duration, error) {
	s, negative := strings.CutPrefix(s, "-")
	var quit time.Duration
	err := seconds(&quit)(s)
	if negative && quit > 0 {
		return stream.Never, err
	}
	return quit, err
}

const proxyDNSChoices = "remote local both none"

func parseProxyDNS(s string) (netcat.ProxyDNS, error) {
	if !slices.Contains(strings.Fields(proxyDNSChoices), s) {
		return "", errors.New("want local, remote, both or none")
	}
	return netcat.ProxyDNS(s), nil
}

func parseJob(s string) (string, error) { return s, secure.CheckJob(s) }

func parseALPN(s string) ([]string, error) {
	protocols := strings.Split(s, ",")
	if slices.ContainsFunc(protocols, func(p string) bool { return p == "" || len(p) > 255 }) {
		return nil, errors.New("want names of protocols with commas between them, such as h2,http/1.1")
	}
	return protocols, nil
}
