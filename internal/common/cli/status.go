package cli

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"ringcat/internal/common/text"
)

// withStatus is any error that chooses the program's exit status.
type withStatus interface {
	error
	ExitStatus() int
}

// An Exit ends the program with a status. Without Err it prints nothing.
type Exit struct {
	Status int
	Err    error
}

func (e Exit) Error() string {
	if e.Err == nil {
		return ""
	}
	return e.Err.Error()
}

func (e Exit) Unwrap() error { return e.Err }

// ExitStatus is the status that the program ends with.
func (e Exit) ExitStatus() int { return e.Status }

// Interrupted ends the program by the signal that asked it to end, so that a
// shell can tell, and breaks out of its loop after a Ctrl-C.
type Interrupted struct{ Signal syscall.Signal }

func (Interrupted) Error() string { return "" }

// ExitStatus returns only if the signal does not end the program.
func (i Interrupted) ExitStatus() int {
	signal.Reset(i.Signal)
	_ = syscall.Kill(os.Getpid(), i.Signal)
	time.Sleep(time.Second) // it may be delivered to another thread
	return 128 + int(i.Signal)
}

// ErrNo is status 1 with nothing more to say.
var ErrNo error = Exit{Status: 1}

// Usagef reports a fault in the command line or the configuration: status 2.
func Usagef(format string, args ...any) error { return Exit{2, fmt.Errorf(format, args...)} }

// AtMost refuses operands past the first n.
func AtMost(n int, operands []string) error {
	if len(operands) > n {
		return Usagef("unexpected operand %s\nhint: a line with spaces needs quotes round it", text.Excerpt(operands[n]))
	}
	return nil
}
