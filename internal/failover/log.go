package failover

import (
	"io"
	"time"

	"ringcat/internal/common/cli"
	"ringcat/internal/failover/queue"
)

// A Log is a node's own output. Writing to it never waits: while a pipe is
// full, a few hundred messages are kept and the rest are dropped.
type Log struct {
	program        string
	stdout, stderr io.Writer
	sentences      queue.Queue
	messages       queue.Queue
}

// NewLog makes a log whose messages begin with a program's name.
func NewLog(program string, stdout, stderr io.Writer) *Log {
	return &Log{program: program, stdout: stdout, stderr: stderr, sentences: queue.New(), messages: queue.New()}
}

// Note writes a message on stderr.
func (l *Log) Note(message string) { _, _ = io.WriteString(l, cli.Message(l.program, message)) }

// Event is Note with the time.
func (l *Log) Event(message string) { l.Note(time.Now().Format(time.RFC3339) + " " + message) }

// Write passes text on to stderr, and never fails.
func (l *Log) Write(p []byte) (int, error) {
	message := string(p)
	l.messages.Add(func() { _, _ = io.WriteString(l.stderr, message) })
	return len(p), nil
}

// Print writes a line on stdout.
func (l *Log) Print(line string) {
	l.sentences.Add(func() { _, _ = io.WriteString(l.stdout, line+"\n") })
}

// Flush waits for all that has been written, for about a limit at most.
func (l *Log) Flush(limit time.Duration) {
	l.sentences.Flush(limit)
	l.messages.Flush(limit)
}
