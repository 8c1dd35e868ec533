package lines

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A pool calls at once, some with long lines. The program takes the even ones
// and drops the odd ones, and each sender must learn which.
func TestEachCallerLearnsItsOwnFate(t *testing.T) {
	key, err := secure.NewKey([]byte("0123456789abcdef"), "job")
	must(t, err)
	for name, key := range map[string]*secure.Key{"plain": nil, "keyed": key} {
		t.Run(name, func(t *testing.T) {
			const callers = 100
			target, orders, reports := startRouter(t, key)
			sender := &Sender{Dialer: &sock.Dialer{Options: new(sock.Options)}, Key: key, Wait: time.Minute, Strict: true}
			mistakes := make(chan string)
			for i := range callers {
				go func() {
					line := fmt.Sprintln(i, strings.Repeat("x", i%10*10000))
					err := sender.Send(strings.NewReader(line), []Target{target}, 0)
					if taken := i%2 == 0; taken != (err == nil) {
						mistakes <- fmt.Sprint("sender ", i, " got ", err)
						return
					}
					mistakes <- ""
				}()
			}
			for range callers {
				report, err := reports.ReadString('\n')
				must(t, err)
				var number, i int
				_, err = fmt.Sscanf(report, "call %d %d", &number, &i)
				must(t, err)
				if got := strings.Count(report, "x"); got != i%10*10000 {
					t.Errorf("line %d has %d bytes of padding", i, got)
				}
				verdict := "take"
				if i%2 == 1 {
					verdict = "drop"
				}
				fmt.Fprintln(orders, verdict, number)
			}
			for range callers {
				if mistake := <-mistakes; mistake != "" {
					t.Error(mistake)
				}
			}
		})
	}
}

func startRouter(t *testing.T, key *secure.Key) (target Target, orders *os.File, reports *bufio.Reader) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	stdin, orders, err := os.Pipe()
	must(t, err)
	output, stdout, err := os.Pipe()
	must(t, err)
	must(t, output.SetDeadline(time.Now().Add(time.Minute)))
	listener := &Listener{Socket: socket, Output: NewOutput(stdout), Key: key, Confirm: true, Admit: func(net.Addr) bool { return true }, Note: t.Logf}
	ended := make(chan error)
	go func() { ended <- listener.Route(nil, stdin) }()
	t.Cleanup(func() {
		orders.Close()
		output.Close()
		must(t, <-ended)
		socket.Close()
		stdin.Close()
		stdout.Close()
	})
	return Target{"127.0.0.1", sock.AddrPort(socket.Addr()).Port()}, orders, bufio.NewReader(output)
}
