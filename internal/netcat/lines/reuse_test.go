package lines

import (
	"bufio"
	"net"
	"os"
	"testing"
	"time"

	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
)

// A watchedListener passes on each connection that it accepts.
type watchedListener struct {
	net.Listener
	calls chan net.Conn
}

func (l watchedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		l.calls <- conn
	}
	return conn, err
}

func TestAConnectionIsKeptUntilItIsClosed(t *testing.T) {
	key, err := secure.NewKey([]byte("0123456789abcdef"), "job")
	must(t, err)
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer socket.Close()
	output, stdout, err := os.Pipe()
	must(t, err)
	defer output.Close()
	must(t, output.SetDeadline(time.Now().Add(time.Minute)))
	watched := watchedListener{socket, make(chan net.Conn, 10)}
	listener := &Listener{Socket: watched, Output: NewOutput(stdout), Key: key, Admit: func(net.Addr) bool { return true }, Note: t.Logf}
	go func() { _ = listener.Collect(true) }()

	sender := &Sender{Dialer: &sock.Dialer{Options: new(sock.Options)}, Key: key, Wait: time.Minute}
	k := &keeper{Sender: sender, idle: map[Target]*secure.KeyedConn{}}
	target := Target{"127.0.0.1", sock.AddrPort(socket.Addr()).Port()}
	lines := bufio.NewReader(output)
	for range 2 {
		for _, line := range []string{"one", "two", "three"} {
			must(t, k.deliver(target, line))
			if got, err := lines.ReadString('\n'); got != line+"\n" {
				t.Fatalf("%q arrived as %q, %v", line, got, err)
			}
		}
		if len(watched.calls) != 1 {
			t.Fatalf("three lines took %d calls", len(watched.calls))
		}
		(<-watched.calls).Close()
	}
	socket.Close()
	if k.deliver(target, "four") == nil {
		t.Error("a line was delivered to nobody")
	}
}
