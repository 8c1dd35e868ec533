package sock

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"ringcat/internal/common/text"
)

const (
	lookupTimeout = 2 * time.Second
	// A name that did not resolve is not asked for again this soon, so that a
	// stranger's calls cannot flood the name server.
	lookupRest = 5 * time.Second
)

// Allow is a list of the hosts and networks that a listener hears. Names are
// resolved only when a caller matches nothing before them, and then remembered.
type Allow struct {
	networks []netip.Prefix
	names    []*allowedName
}

type allowedName struct {
	name      string
	mu        sync.Mutex
	addresses []netip.Addr
	asked     time.Time
}

// Add appends the hosts and networks of a comma-separated list. A port after a
// host is ignored, so that lists of endpoints can be used as they are.
func (a *Allow) Add(list string) error {
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.TrimSpace(entry)
		if host, _, err := net.SplitHostPort(entry); err == nil {
			entry = host
		}
		if network, err := netip.ParsePrefix(entry); err == nil {
			a.networks = append(a.networks, network)
		} else if address, err := netip.ParseAddr(entry); err == nil {
			address = plain(address)
			a.networks = append(a.networks, netip.PrefixFrom(address, address.BitLen()))
		} else if text.IsHostName(entry) {
			a.names = append(a.names, &allowedName{name: entry})
		} else if entry != "" {
			return fmt.Errorf("%s is not a host name, an address or a network such as 10.0.0.0/8", text.Excerpt(entry))
		}
	}
	return nil
}

// AddFile appends the hosts and networks named in a file.
func (a *Allow) AddFile(name string) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return text.Words(name, f, func(words []string) error { return a.Add(strings.Join(words, ",")) })
}

// Has reports whether the list covers a caller. It is safe for concurrent use.
func (a *Allow) Has(caller netip.Addr) bool {
	caller = plain(caller)
	return slices.ContainsFunc(a.networks, func(n netip.Prefix) bool { return n.Contains(caller) }) ||
		slices.ContainsFunc(a.names, func(n *allowedName) bool { return slices.Contains(n.resolve(), caller) })
}

func (n *allowedName) resolve() []netip.Addr {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.addresses) == 0 && time.Since(n.asked) > lookupRest {
		ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
		defer cancel()
		found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", n.name) // an unknown name allows nobody
		for _, address := range found {
			n.addresses = append(n.addresses, plain(address))
		}
		n.asked = time.Now()
	}
	return n.addresses
}

func plain(a netip.Addr) netip.Addr { return a.Unmap().WithZone("") }
