package sock

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os/exec"
	"slices"
	"strings"
	"time"

	"ringcat/internal/common/text"
)

// A LookupError is why a name has no address. Its text is the C library's, which
// scripts know from nc.
type LookupError string

func (e LookupError) Error() string { return string(e) }

// The ways for a look-up to fail.
const (
	ErrNoName    LookupError = "Name or service not known"
	ErrNoAnswer  LookupError = "Temporary failure in name resolution"
	ErrBadFamily LookupError = "Address family for hostname not supported"
)

const (
	// getent is also asked if the hosts file and DNS have not answered by then.
	getentDelay = time.Second
	getentLimit = 30 * time.Second
)

// getentSlots bounds the getent processes that run at once.
var getentSlots = make(chan struct{}, 8)

// Lookup returns a host's addresses in the order to try them, at least one. It
// takes as long as the system's resolver is configured to.
func (o *Options) Lookup(host string) ([]netip.Addr, error) {
	address, isLiteral := literal(host)
	switch {
	case isLiteral && !o.Family.has(address):
		return nil, ErrBadFamily
	case isLiteral:
		return []netip.Addr{address}, nil
	case o.Numeric:
		return nil, ErrNoName
	}
	return resolve(host, o.Family)
}

// resolve asks the hosts file and DNS, which are all that a static Go program
// can read. For a name that they do not know, it asks the system's other
// sources, such as sss, nis and ldap, through getent.
func resolve(name string, family Family) ([]netip.Addr, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	fromSystem := make(chan []netip.Addr, 1)
	askSystem := func() {
		found := getent(ctx, name, family)
		if len(found) > 0 {
			cancel() // DNS need not be waited for
		}
		fromSystem <- found
	}
	timer := time.AfterFunc(getentDelay, askSystem)
	found, err := net.DefaultResolver.LookupNetIP(ctx, "ip"+string(family), name)
	systemAsked := !timer.Stop()
	if len(found) > 0 {
		for i := range found {
			found[i] = found[i].Unmap()
		}
		return found, nil
	}
	if !systemAsked {
		askSystem()
	}
	found = <-fromSystem
	if len(found) > 0 {
		return found, nil
	}
	failure, isDNS := errors.AsType[*net.DNSError](err)
	if isDNS && failure.Temporary() {
		return nil, ErrNoAnswer
	}
	return nil, ErrNoName
}

// getent returns nothing for an unknown name, and on a system without getent.
func getent(ctx context.Context, name string, family Family) []netip.Addr {
	if !text.IsHostName(name) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, getentLimit)
	defer cancel()
	select {
	case getentSlots <- struct{}{}:
		defer func() { <-getentSlots }()
	case <-ctx.Done():
		return nil
	}
	command := exec.CommandContext(ctx, "getent", hostsDatabase, name)
	command.SysProcAttr = EndsWithUs()
	table, _ := command.Output()
	var found []netip.Addr
	for word := range strings.FieldsSeq(string(table)) {
		address, err := netip.ParseAddr(word)
		if err == nil && family.has(address) && !slices.Contains(found, address) {
			found = append(found, address)
		}
	}
	return found
}
