package lines

import (
	"net"
	"os"
	"syscall"
	"testing"

	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
)

func TestEachFailureHasItsOwnWords(t *testing.T) {
	for failure, want := range map[error]string{
		sock.ErrNoName:         "name not found",
		sock.ErrNoAnswer:       "the name's look-up timed out",
		os.ErrDeadlineExceeded: "timed out",
		syscall.ETIMEDOUT:      "timed out",
		syscall.EPIPE:          "connection reset by peer",
		secure.ErrCut:          "connection reset by peer",
		syscall.EHOSTUNREACH:   "unreachable: no route to host",
		syscall.EMFILE:         "system error: too many open files",
	} {
		if got := deliveryFailure(&net.OpError{Op: "dial", Err: failure}).Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
