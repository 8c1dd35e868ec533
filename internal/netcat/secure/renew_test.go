package secure

import (
	"bytes"
	"crypto/tls"
	"math/rand/v2"
	"net"
	"testing"

	"golang.org/x/sys/unix"

	"ringcat/internal/netcat/sock"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connectedPair returns two ends that never block, and renew their keys after few records.
func connectedPair(t *testing.T, renewAfter, maxRecords int) [2]*KeyedConn {
	key, err := NewKey([]byte(secret), "")
	must(t, err)
	key.renewAfter, key.maxRecords = renewAfter, maxRecords
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	caller, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	called, err := listener.Accept()
	must(t, err)

	var ends [2]*KeyedConn
	answered := make(chan error)
	go func() {
		var err error
		ends[1], err = key.Answer(called)
		answered <- err
	}()
	ends[0], err = key.Call(caller)
	must(t, err)
	must(t, <-answered)
	for i, conn := range []net.Conn{caller, called} {
		socket, err := sock.Detach(conn.(sock.Conn))
		must(t, err)
		t.Cleanup(func() { unix.Close(socket) })
		ends[i].UseDescriptor(socket)
	}
	return ends
}

func TestKeysAreRenewedInBothDirectionsAtOnce(t *testing.T) {
	ends := connectedPair(t, 20, maxRecords)
	random := rand.NewChaCha8([32]byte{})
	data := make([]byte, 4<<20)
	_, _ = random.Read(data)
	piece := func() int { return 1 + int(random.Uint64()%50000) }

	var sent [2]int
	var got [2][]byte
	sessions := map[*tls.Conn]bool{}
	for len(got[0]) < len(data) || len(got[1]) < len(data) {
		i := random.Uint64() % 2
		end := ends[i]
		if size := min(piece(), len(data)-sent[i]); size > 0 {
			_, err := end.Write(data[sent[i] : sent[i]+size])
			must(t, err)
			sent[i] += size
		}
		if err := end.Flush(); err != unix.EAGAIN {
			must(t, err)
		}
		sessions[end.out] = true
		space := make([]byte, piece())
		for {
			n, err := end.Read(space)
			if err == unix.EAGAIN {
				break
			}
			must(t, err)
			got[i] = append(got[i], space[:n]...)
		}
	}
	if !bytes.Equal(got[0], data) || !bytes.Equal(got[1], data) {
		t.Error("the data changed")
	}
	if len(sessions) < 6 {
		t.Errorf("only %d sessions were used", len(sessions))
	}
}

func TestNoKeyIsUsedPastItsLimit(t *testing.T) {
	const rfc8446 = 23_726_566 // 2 to the power of 24.5
	if key, _ := NewKey(nil, ""); key.maxRecords > rfc8446 || key.renewAfter >= key.maxRecords {
		t.Errorf("a key is renewed after %d records, and given up after %d", key.renewAfter, key.maxRecords)
	}
	end := connectedPair(t, 20, 40)[0] // whose peer never reads
	for written := 0; written <= 40*recordSize; written += recordSize {
		if _, err := end.Write(make([]byte, recordSize)); err == errKeyWornOut {
			return
		}
	}
	t.Error("the key was used past its limit")
}
