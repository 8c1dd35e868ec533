package main

import (
	"net/netip"
	"slices"
	"strings"
)

// read parses and checks a command line. The options are never nil.
//
// As in nc, flags and operands may follow -e PROGRAM. In BusyBox, all that
// follows belongs to the program. That reading is taken where the first cannot work.
func read(name string, args []string) (*options, error) {
	o, err := readAs(name, args, nil)
	// A listener may have taken one of the program's arguments for its host.
	hostIsInDoubt := o.listens > 0 && o.Host != ""
	if !o.given("e") || err == nil && !hostIsInDoubt {
		return o, err
	}
	ours, theirs := splitAfterProgram(name, args)
	if len(theirs) == 0 || slices.ContainsFunc(theirs, o.isLongOption) {
		return o, err
	}
	busybox, busyboxErr := readAs(name, ours, theirs)
	if busyboxErr != nil || err == nil && o.listensOnItsHost() {
		return o, err
	}
	return busybox, nil
}

func readAs(name string, args, execArgs []string) (*options, error) {
	o := newOptions(name, args)
	o.execArgs = execArgs
	err := o.parse()
	if err != nil || o.wantsText() {
		return o, err
	}
	return o, o.check()
}

func (o *options) wantsText() bool { return o.firstGiven("h help version") != "" }

// splitAfterProgram splits a command line after the value of its first -e.
func splitAfterProgram(name string, args []string) (ours, theirs []string) {
	for n := range args {
		o := newOptions(name, args[:n])
		if o.parse() == nil && o.given("e") {
			return args[:n], args[n:]
		}
	}
	return args, nil
}

// isLongOption keeps an option such as --allow from going to the program
// because of a mistake beside it, which would leave the listener open to all.
func (o *options) isLongOption(word string) bool {
	name, isLong := strings.CutPrefix(word, "--")
	name, _, _ = strings.Cut(name, "=")
	return isLong && len(name) > 1 && o.flags.Lookup(name) != nil
}

// listensOnItsHost reports whether a listener's host was meant as one. A whole
// address always is, so that a wrong one is an error and not a listener on every address.
func (o *options) listensOnItsHost() bool {
	_, err := netip.ParseAddr(o.Host)
	return err == nil || o.Unix || o.Socket.CanListenOn(o.Host)
}
