package proxy

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"unicode"
)

func play(p Protocol, login Login, reply []byte) (unread int, err error) {
	in := bytes.NewReader(reply)
	err = p.Connect(struct {
		io.Reader
		io.Writer
	}{in, io.Discard}, "127.0.0.1", 22, login)
	return in.Len(), err
}

// A reply is refused in printable words, or else taken to its last byte and no further.
func FuzzReply(f *testing.F) {
	f.Add(uint8(SOCKS5), "", []byte("\x05\x00\x05\x00\x00\x01\x7f\x00\x00\x01\x00\x01banner"))
	f.Add(uint8(SOCKS5), "me", []byte("\x05\x02\x01\x00\x05\x00\x00\x03\x02db\x00\x01banner"))
	f.Add(uint8(SOCKS5), "", []byte("\x05\x00\x05\xff"))
	f.Add(uint8(SOCKS4), "", []byte("\x00\x5a\x00\x00\x00\x00\x00\x00banner"))
	f.Add(uint8(SOCKS4), "", []byte("\x00\x00\x00\x00\x00\x00\x00\x00"))
	f.Add(uint8(HTTP), "", []byte("HTTP/1.1 200 OK\r\nVia: x\r\n\r\nbanner"))
	f.Add(uint8(HTTP), "me", []byte("HTTP/1.1 407 \x1b[2J\r\n\r\n"))
	f.Fuzz(func(t *testing.T, kind uint8, user string, reply []byte) {
		p, login := Protocol(kind%3), Login{User: user}
		unread, err := play(p, login, reply)
		if err != nil {
			if strings.ContainsFunc(err.Error(), unicode.IsControl) {
				t.Fatalf("a control character in %q", err)
			}
			return
		}
		taken := reply[:len(reply)-unread]
		if _, err := play(p, login, taken[:len(taken)-1]); err == nil {
			t.Fatalf("it read %q, and needed less", taken)
		}
	})
}

func TestEndlessHeader(t *testing.T) {
	_, err := play(HTTP, Login{}, []byte("HTTP/1.0 200 OK\r\n"+strings.Repeat("X: y\r\n", 20000)))
	if err == nil || !strings.Contains(err.Error(), "64 KiB") {
		t.Errorf("got %v, want the limit named", err)
	}
}

func TestHostCannotAddAHeader(t *testing.T) {
	var wire bytes.Buffer
	if err := HTTP.Connect(&wire, "db\r\nX: y", 22, Login{}); err == nil || !strings.Contains(err.Error(), "not a host name") {
		t.Errorf("got %v, want the host refused", err)
	}
}
