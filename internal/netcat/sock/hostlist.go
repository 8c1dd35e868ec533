package sock

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"ringcat/internal/common/text"
)

// The later names of a list are looked up at once if the earlier ones take this long.
const searchDelay = 500 * time.Millisecond

// lookupSlots bounds the look-ups of listed names that are under way.
var lookupSlots = make(chan struct{}, 64)

// A HostList holds hosts, networks and ranges of addresses. A name is looked up
// only when a caller has matched nothing before it. Once it is filled, a
// HostList is safe for concurrent use.
type HostList struct {
	patterns []pattern
	names    []*listedName
}

type listedName struct {
	cachedName
	name string
	bits int // of the network around each address; 128 for the address alone
}

// ReadHostList joins comma-separated lists and files. It returns nil if there are none.
func ReadHostList(lists, files []string) (*HostList, error) {
	if len(lists)+len(files) == 0 {
		return nil, nil
	}
	l := new(HostList)
	for _, file := range files {
		if err := l.AddFile(file); err != nil {
			return nil, err
		}
	}
	return l, l.Add(strings.Join(lists, ","))
}

// Add appends the entries of a comma-separated list. A port after a host is
// ignored, so that lists of endpoints can be used as they are.
func (l *HostList) Add(list string) error {
	for entry := range strings.SplitSeq(list, ",") {
		if err := l.addEntry(strings.TrimSpace(entry)); err != nil {
			return err
		}
	}
	return nil
}

func (l *HostList) addEntry(entry string) error {
	if host, _, err := net.SplitHostPort(entry); err == nil {
		entry = host
	}
	if entry == "" {
		return nil
	}
	if p, ok := parsePattern(entry); ok {
		l.patterns = append(l.patterns, p)
		return nil
	}
	name, bits, ok := parseListedName(entry)
	if !ok {
		return fmt.Errorf("%s is not a host name, an address or a network such as 10.0.0.0/8, nor a range such as 10.0.0.1-20", text.Excerpt(entry))
	}
	listed := &listedName{name: name, bits: bits}
	listed.lookup = func() ([]netip.Addr, error) {
		lookupSlots <- struct{}{}
		defer func() { <-lookupSlots }()
		return resolve(name, AnyFamily)
	}
	l.names = append(l.names, listed)
	return nil
}

// parseListedName reads NAME or NAME/BITS.
func parseListedName(entry string) (name string, bits int, ok bool) {
	name, suffix, hasBits := strings.Cut(entry, "/")
	mistypedRange := strings.Contains(name, ".") && strings.Trim(name, "0123456789.-") == ""
	if mistypedRange || !text.IsHostName(name) {
		return "", 0, false
	}
	if !hasBits {
		return name, 128, true
	}
	n, err := strconv.ParseUint(suffix, 10, 8)
	return name, int(n), err == nil && n <= 128
}

// AddFile appends the entries of a file.
func (l *HostList) AddFile(name string) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return text.Words(name, f, func(words []string) error {
		for _, word := range words {
			// In a file, commas may also be inside one entry, as in 10.0.0.1,5.
			add := l.Add
			if _, isOneEntry := parseOctetRanges(word); isOneEntry {
				add = l.addEntry
			}
			if err := add(word); err != nil {
				return err
			}
		}
		return nil
	})
}

// HasNames reports whether Search can be slow.
func (l *HostList) HasNames() bool { return len(l.names) > 0 }

// ResolveAll looks every name up, and fails if one has no address.
func (l *HostList) ResolveAll() error {
	for _, n := range l.names {
		if _, err := n.addresses(); err != nil {
			return fmt.Errorf("cannot look up the name %s: %w", n.name, err)
		}
	}
	return nil
}

// Knows reports whether the list covers a caller, by what has been looked up so far.
func (l *HostList) Knows(caller netip.Addr) bool {
	caller = plain(caller)
	return slices.ContainsFunc(l.patterns, func(p pattern) bool { return p.Contains(caller) }) ||
		slices.ContainsFunc(l.names, func(n *listedName) bool { return n.covers(caller) })
}

func (n *listedName) covers(caller netip.Addr) bool {
	addresses, _ := n.known()
	return slices.ContainsFunc(addresses, func(address netip.Addr) bool {
		address = plain(address)
		return netip.PrefixFrom(address, min(n.bits, address.BitLen())).Contains(caller)
	})
}

// Search reports whether the list covers a caller. It says no only on answers
// that came after the caller did, because an older one may have been wrong.
func (l *HostList) Search(caller netip.Addr) bool {
	arrived := time.Now()
	if l.Knows(caller) {
		return true
	}
	// Names are asked for one by one, so a caller near the top costs few look-ups.
	waiting := l.unknownFirst()
	for len(waiting) > 0 {
		if time.Since(arrived) > searchDelay {
			for _, n := range waiting {
				n.refresh(l.refreshInterval())
			}
		}
		l.awaitAnswer(waiting[0], arrived)
		waiting = slices.DeleteFunc(waiting, func(n *listedName) bool { return n.answeredAfter(arrived) })
		if l.Knows(caller) {
			return true
		}
	}
	return false
}

// unknownFirst lists the names that have no address yet, and then the others.
func (l *HostList) unknownFirst() []*listedName {
	var unknown, known []*listedName
	for _, n := range l.names {
		addresses, _ := n.known()
		if len(addresses) > 0 {
			known = append(known, n)
		} else {
			unknown = append(unknown, n)
		}
	}
	return append(unknown, known...)
}

// awaitAnswer has a name looked up, and waits a short while for the answer.
func (l *HostList) awaitAnswer(n *listedName, since time.Time) {
	pause := time.After(searchDelay / 10)
	select {
	case <-n.refresh(l.refreshInterval()):
		if !n.answeredAfter(since) {
			<-pause // it was asked for too recently
		}
	case <-pause:
	}
}

// refreshInterval is how long a name is left alone after an answer, so that a stranger's
// calls cannot flood the name server.
func (l *HostList) refreshInterval() time.Duration {
	return failedAnswerLife + time.Duration(len(l.names))*5*time.Millisecond
}

// Failure is the first name whose latest look-up failed in this way, or "".
func (l *HostList) Failure(way LookupError) string {
	for _, n := range l.names {
		if _, err := n.known(); err == way {
			return n.name
		}
	}
	return ""
}
