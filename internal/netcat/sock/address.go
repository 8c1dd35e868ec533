package sock

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
)

// literal reads an address, also in the C library's short forms: 0 and 127.1.
func literal(host string) (netip.Addr, bool) {
	if address, err := netip.ParseAddr(host); err == nil {
		return address, true
	}
	parts := strings.Split(host, ".")
	if len(parts) > 4 || strings.ContainsAny(host, "_oO") {
		return netip.Addr{}, false
	}
	var value uint64
	for i, part := range parts {
		bits := 8
		if i == len(parts)-1 {
			bits = 32 - 8*i
		}
		n, err := strconv.ParseUint(part, 0, bits)
		if err != nil {
			return netip.Addr{}, false
		}
		value = value<<bits | n
	}
	return netip.AddrFrom4([4]byte{byte(value >> 24), byte(value >> 16), byte(value >> 8), byte(value)}), true
}

// hostNameLimit bounds a look-up that only adorns a message.
const hostNameLimit = 2 * time.Second

// HostName is an address's name, or the address if it has none or under Numeric.
func (o *Options) HostName(address netip.Addr) string {
	address = address.Unmap()
	if !o.Numeric && !address.IsUnspecified() {
		ctx, cancel := context.WithTimeout(context.Background(), hostNameLimit)
		defer cancel()
		if names, _ := net.DefaultResolver.LookupAddr(ctx, address.String()); len(names) > 0 {
			return strings.TrimSuffix(names[0], ".")
		}
	}
	return address.String()
}

// Port reads a number, 0 included, or a service name.
func (o *Options) Port(s string) (uint16, error) {
	if arg.Digits(s) {
		n, err := strconv.ParseUint(s, 10, 16)
		if err != nil {
			return 0, fmt.Errorf("port number too large: %.40s", s)
		}
		return uint16(n), nil
	}
	if !text.IsHostName(s) {
		return 0, fmt.Errorf("port number invalid: %s", strings.Trim(text.Excerpt(s), `"`))
	}
	n, err := net.LookupPort(o.Protocol(), s)
	if err != nil {
		return 0, fmt.Errorf("port number invalid: %.40s", s)
	}
	return uint16(n), nil
}

// Ports reads a port to dial, or a range LOW-HIGH in either order.
func (o *Options) Ports(s string) ([]uint16, error) {
	from, to, isRange := strings.Cut(s, "-")
	if !isRange || !arg.Digits(from) || !arg.Digits(to) {
		from, to = s, s
	}
	var ends [2]uint16
	for i, end := range []string{from, to} {
		var err error
		ends[i], err = o.Port(end)
		if err != nil {
			return nil, err
		}
		if ends[i] == 0 {
			return nil, fmt.Errorf("port number too small: %.40s", end)
		}
	}
	var ports []uint16
	for port := int(min(ends[0], ends[1])); port <= int(max(ends[0], ends[1])); port++ {
		ports = append(ports, uint16(port))
	}
	return ports, nil
}

// Service is a port's name, or * if it has none or under Numeric.
func (o *Options) Service(port uint16) string {
	if !o.Numeric {
		if name, ok := services()[fmt.Sprintf("%d/%s", port, o.Protocol())]; ok {
			return name
		}
	}
	return "*"
}

var services = sync.OnceValue(func() map[string]string {
	names := map[string]string{}
	table, _ := os.ReadFile("/etc/services") // without it no port has a name
	for line := range strings.Lines(string(table)) {
		words := strings.Fields(line)
		if len(words) > 1 && line[0] != '#' && names[words[1]] == "" {
			names[words[1]] = words[0]
		}
	}
	return names
})
