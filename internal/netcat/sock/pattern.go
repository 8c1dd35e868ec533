package sock

import (
	"cmp"
	"net/netip"
	"strconv"
	"strings"
)

// A pattern matches addresses without any look-up.
type pattern interface{ Contains(netip.Addr) bool }

// parsePattern reads an address, a network, a range of addresses, or an IPv4
// address with ranges in its parts.
func parsePattern(s string) (pattern, bool) {
	if network, err := netip.ParsePrefix(s); err == nil {
		return network, true
	}
	if address, err := netip.ParseAddr(s); err == nil {
		return addressRange{plain(address), plain(address)}, true
	}
	if r, ok := parseAddressRange(s); ok {
		return r, true
	}
	return parseOctetRanges(s)
}

func plain(a netip.Addr) netip.Addr { return a.Unmap().WithZone("") }

// An addressRange is written 10.0.0.200-10.0.1.20.
type addressRange struct{ first, last netip.Addr }

func parseAddressRange(s string) (addressRange, bool) {
	from, to, _ := strings.Cut(s, "-")
	first, firstErr := netip.ParseAddr(from)
	last, lastErr := netip.ParseAddr(to)
	r := addressRange{plain(first), plain(last)}
	return r, firstErr == nil && lastErr == nil && r.first.Is4() == r.last.Is4() && !r.last.Less(r.first)
}

func (r addressRange) Contains(a netip.Addr) bool { return !a.Less(r.first) && !r.last.Less(a) }

// octetRanges holds, for each part of an IPv4 address, the values that match.
// It is written as in ncat: 10.0.*.1-20, or in a file also 10.0.1,3.5.
type octetRanges [4][256]bool

func parseOctetRanges(s string) (*octetRanges, bool) {
	parts := strings.Split(s, ".")
	var ranges octetRanges
	if len(parts) != len(ranges) {
		return nil, false
	}
	for i, part := range parts {
		for item := range strings.SplitSeq(part, ",") {
			low, high, ok := parseOctetRange(item)
			if !ok {
				return nil, false
			}
			for value := low; value <= high; value++ {
				ranges[i][value] = true
			}
		}
	}
	return &ranges, true
}

// parseOctetRange reads N, LOW-HIGH, LOW-, -HIGH or *.
func parseOctetRange(s string) (low, high uint64, ok bool) {
	if s == "*" {
		s = "-"
	}
	from, to, isRange := strings.Cut(s, "-")
	if isRange {
		from = cmp.Or(from, "0")
		to = cmp.Or(to, "255")
	} else {
		to = from
	}
	low, lowErr := strconv.ParseUint(from, 10, 8)
	high, highErr := strconv.ParseUint(to, 10, 8)
	return low, high, lowErr == nil && highErr == nil && low <= high
}

func (r *octetRanges) Contains(a netip.Addr) bool {
	if !a.Is4() {
		return false
	}
	for i, value := range a.As4() {
		if !r[i][value] {
			return false
		}
	}
	return true
}
