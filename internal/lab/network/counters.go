//go:build linux

package network

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strconv"
	"time"
)

// A Meter reads what a host's kernel knows of the datagrams that came to it.
type Meter struct {
	counters, groups *os.File
	buffer           []byte
	latest           Datagrams
	readAt           time.Time
}

// Datagrams are a host's counts since it was made.
type Datagrams struct {
	Read      int // by a program
	Discarded int // for lack of a socket, or of room in it
}

// NewMeter makes a host's meter. It needs the router's own /proc.
func (n *Network) NewMeter(host Host) (*Meter, error) {
	m := &Meter{buffer: make([]byte, 8<<10)}
	return m, Inside(n.Namespaces[host], func() error {
		var countersErr, groupsErr error
		m.counters, countersErr = os.Open("/proc/thread-self/net/snmp")
		m.groups, groupsErr = os.Open("/proc/thread-self/net/igmp")
		if errors.Is(groupsErr, os.ErrNotExist) { // a kernel may lack the list
			groupsErr = nil
		}
		return errors.Join(countersErr, groupsErr)
	})
}

func (m *Meter) read(file *os.File) ([]byte, bool) {
	size, err := file.ReadAt(m.buffer, 0)
	return m.buffer[:size], err == nil || errors.Is(err, io.EOF)
}

// Recent gives counts that are a moment old at most. Reading them costs more than
// carrying a datagram, so in a burst the counts after one serve as those before the next.
func (m *Meter) Recent() Datagrams {
	const moment = 100 * time.Microsecond
	if time.Since(m.readAt) < moment {
		return m.latest
	}
	return m.Datagrams()
}

// Datagrams reads the counts.
func (m *Meter) Datagrams() Datagrams {
	table, _ := m.read(m.counters) // the file stays open, so it can be read
	_, rest, _ := bytes.Cut(table, []byte("\nUdp:"))
	names, rest, _ := bytes.Cut(rest, []byte("\nUdp:"))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	values := bytes.Fields(line)
	var counts Datagrams
	for i, name := range bytes.Fields(names) {
		value, _ := strconv.Atoi(string(values[i]))
		switch string(name) {
		case "InDatagrams":
			counts.Read = value
		case "NoPorts", "IgnoredMulti", "InErrors":
			counts.Discarded += value
		}
	}
	m.latest, m.readAt = counts, time.Now()
	return counts
}

// Ignores reports whether an address is a multicast group that the host has not joined.
func (m *Meter) Ignores(address netip.Addr) bool {
	if !address.IsMulticast() {
		return false
	}
	list, ok := m.read(m.groups)
	return ok && !bytes.Contains(list, fmt.Appendf(nil, "%08X", binary.NativeEndian.Uint32(address.AsSlice())))
}
