package compat

import (
	"io"
	"net"
	"strings"
	"testing"
)

// A fault changes one piece of a stream, which begins at an offset. It returns
// false to end the stream after that piece.
type fault func(offset int, piece []byte) (changed []byte, more bool)

func noFault(_ int, piece []byte) ([]byte, bool) { return piece, true }

func flipBit(at int) fault {
	return func(offset int, piece []byte) ([]byte, bool) {
		if offset <= at && at < offset+len(piece) {
			piece[at-offset] ^= 1
		}
		return piece, true
	}
}

func cutAt(at int) fault {
	return func(offset int, piece []byte) ([]byte, bool) {
		return piece[:min(len(piece), at-offset)], offset+len(piece) < at
	}
}

// faultyPath carries one call from $P1 to $P, with a fault in the caller's
// bytes, and records them. It ends each direction with a clean close.
func (p *play) faultyPath(damage fault) (recording *buffer) {
	l, err := net.Listen("tcp", loopback(p.port+1))
	p.must(err)
	p.Cleanup(func() { l.Close() })
	recording = new(buffer)
	go func() {
		caller, err := l.Accept()
		if err != nil {
			return
		}
		defer caller.Close()
		listener, err := net.Dial("tcp", loopback(p.port))
		if err != nil {
			return
		}
		defer listener.Close()
		go func() {
			carry(listener, io.TeeReader(caller, recording), damage)
			_ = listener.(*net.TCPConn).CloseWrite()
		}()
		carry(caller, listener, noFault)
	}()
	return recording
}

func carry(to io.Writer, from io.Reader, damage fault) {
	space := make([]byte, 32<<10)
	for offset, more := 0, true; more; {
		n, readErr := from.Read(space)
		var piece []byte
		piece, more = damage(offset, space[:n])
		_, writeErr := to.Write(piece)
		more = more && readErr == nil && writeErr == nil
		offset += n
	}
}

func TestEncryptionOverAFaultyPath(t *testing.T) {
	t.Parallel()
	data := strings.Repeat("a private line\n", 20000)
	const client = "nc --key key 127.0.0.1 $P1 <data"
	all := scenarios{
		"a recording shows nothing, and cannot be replayed": func(p *play) {
			p.file("data", data)
			p.keyedListener("-dk")
			recording := p.faultyPath(noFault)
			p.another(client).ends(0)
			p.printed(data)
			if strings.Contains(recording.String(), "private") || len(recording.String()) < len(data) {
				p.fail("want all the data on record, and none of it readable")
			}
			_, _ = io.WriteString(p.call(tcp), recording.String()) // meets a reset
			p.said("nc: refused 127.0.0.1: bad handshake: ")
			p.another("echo next | " + keyedClient).ends(0)
			p.printed(data + "next\n")
		},
		"a flipped bit in the handshake": func(p *play) {
			p.file("data", data)
			p.keyedListener("")
			p.faultyPath(flipBit(20))
			p.another(client).ends(1)
			p.stillServes()
		},
	}
	for name, damage := range map[string]fault{
		"an early flipped bit": flipBit(5000), "a late flipped bit": flipBit(len(data)),
		"an early close": cutAt(5000), "a late close": cutAt(len(data)),
	} {
		all[name] = func(p *play) {
			p.file("data", data)
			p.keyedListener("")
			p.faultyPath(damage)
			p.another(client).ends(1)
			p.ends(1)
			p.said(incomplete)
			if !strings.HasPrefix(data, p.stdout.String()) {
				p.fail("a wrong byte was written")
			}
		}
	}
	all["a flipped bit under --ssl"] = func(p *play) {
		p.listener("--ssl 127.0.0.1 $P")
		p.faultyPath(flipBit(100000))
		p.another("head -c 200000 /dev/zero | nc --ssl -N 127.0.0.1 $P1")
		p.ends(1)
		p.said(incomplete)
	}
	own(t, all)
}
