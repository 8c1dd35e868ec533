package compat

import (
	"bytes"
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"ringcat/test/rig"
)

// A nameServer plays DNS on the loopback of an isolated test.
type nameServer struct {
	mu      sync.Mutex
	records map[string]record
	asked   map[string]int
}

// A record with no addresses is a name that does not exist.
type record struct {
	addresses []string
	delay     time.Duration
	fails     bool // the server says that it cannot answer
}

// newNameServer becomes the only source of names.
func newNameServer(t *testing.T) *nameServer {
	dir := t.TempDir()
	rig.Write(t, dir, "resolv.conf", "nameserver 127.0.0.1", "search .")
	rig.Write(t, dir, "hosts", "127.0.0.1 localhost")
	rig.Write(t, dir, "nsswitch.conf", "hosts: files dns")
	run(t, "cd "+dir+"; for file in *; do mount --bind $file /etc/$file; done")
	socket, err := net.ListenPacket("udp", "127.0.0.1:53")
	rig.Check(t, err)
	t.Cleanup(func() { socket.Close() })
	s := &nameServer{records: map[string]record{}, asked: map[string]int{}}
	go func() {
		for {
			query := make([]byte, 512)
			n, from, err := socket.ReadFrom(query)
			if err != nil {
				return
			}
			go func() { _, _ = socket.WriteTo(s.answer(query[:n]), from) }()
		}
	}()
	return s
}

func (s *nameServer) set(name string, r record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.records[name] = r
}

func (s *nameServer) timesAsked(name string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.asked[name]
}

// answer follows RFC 1035, for names of one label and IPv4 addresses.
func (s *nameServer) answer(query []byte) []byte {
	const headerSize, typeA, serverFailure, noSuchName = 12, 1, 2, 3
	nameEnd := headerSize + bytes.IndexByte(query[headerSize:], 0)
	name := string(query[headerSize+1 : nameEnd])
	s.mu.Lock()
	r := s.records[name]
	s.asked[name]++
	s.mu.Unlock()
	time.Sleep(r.delay)

	var code byte
	switch {
	case r.fails:
		code = serverFailure
	case len(r.addresses) == 0:
		code = noSuchName
	}
	if binary.BigEndian.Uint16(query[nameEnd+1:]) != typeA {
		r.addresses = nil
	}
	header := []byte{query[0], query[1], 0x85, 0x80 | code, 0, 1, 0, byte(len(r.addresses)), 0, 0, 0, 0}
	reply := slices.Concat(header, query[headerSize:nameEnd+5])
	for _, address := range r.addresses {
		reply = append(reply, "\xc0\x0c\x00\x01\x00\x01\x00\x00\x00\x3c\x00\x04"...) // that name, A, IN, 60 s, 4 bytes
		reply = append(reply, netip.MustParseAddr(address).AsSlice()...)
	}
	return reply
}

func at(addresses ...string) record { return record{addresses: addresses} }
