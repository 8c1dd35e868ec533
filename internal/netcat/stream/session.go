package stream

import (
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"ringcat/internal/netcat/child"
)

// ncRead is the most that nc reads at once, which shows in -u and -W.
const ncRead = 16 << 10

// A Session holds conversations one after another. Input that one of them has
// read but could not send goes to the next.
type Session struct {
	Rules
	input, output int
	up, down      flow // input to socket, socket to output
	file          fileSender
	splicer       splicer
	read          func(fd int, p []byte) (int, error) // the way to read the input
	write         func(fd int, p []byte) (int, error) // the way to write to the output without blocking
	outputEnded   func()                              // if set, is called once the peer's whole stream has been written

	inputIsFile, inputIsTerminal, outputIsFile, outputIsClosed bool

	afterCR      bool           // the input so far ends in CR
	inputIsSpent bool           // it was to arrive whole, and an earlier peer has had some
	program      *child.Program // set when the input and the output are its
}

// New makes a session on two descriptors, which stay the caller's.
func New(rules Rules, input, output int) *Session {
	s := newSession(rules, input, output)
	if rules.Datagrams || rules.MaxReads > 0 {
		return s
	}
	s.up.growFor(input)
	s.down.growFor(output)
	// The bytes must need no looking at, and no rule may end the transfer early.
	plain := rules.Record == nil && !rules.CRLF && rules.Interval == 0 && rules.Idle == Never
	s.file = fileSender{file: input, inUse: s.inputIsFile && plain}
	unseen := rules.Record == nil && !rules.Telnet && !rules.SendOnly && !rules.Unix
	s.splicer = splicer{pipe: output, inUse: fileType(output) == unix.S_IFIFO && unseen}
	return s
}

// ForProgram makes a session on a program's pipes. It closes the program's input
// when the peer has no more to say. Many such sessions may run at once, so their
// buffers and pipes stay small.
func ForProgram(rules Rules, program *child.Program) *Session {
	s := newSession(rules, program.Output, program.Input)
	s.program = program
	s.outputEnded = program.CloseInput
	return s
}

func newSession(rules Rules, input, output int) *Session {
	s := &Session{Rules: rules, input: input, output: output, read: unix.Read, write: unix.Write}
	s.up = newFlow(bufferSize)
	s.down = newFlow(bufferSize)
	if rules.Datagrams {
		s.up = newFlow(ncRead)
	}
	if rules.MaxReads > 0 && !rules.Datagrams {
		s.down = newFlow(ncRead)
	}
	switch fileType(input) {
	case unix.S_IFREG, unix.S_IFDIR:
		s.inputIsFile = true
	case unix.S_IFCHR:
		s.inputIsTerminal = term.IsTerminal(input)
	}
	switch fileType(output) {
	case unix.S_IFIFO:
		s.write = writePipe
	case unix.S_IFSOCK:
		s.write = writeSocket
	case unix.S_IFREG:
		s.outputIsFile = true
	case unix.S_IFCHR:
		s.outputIsClosed = WasClosed(output)
	}
	return s
}

// WasClosed reports whether the program was started without one of its standard
// descriptors. Go then opens /dev/null in its place, for reading and writing,
// where a shell's >/dev/null opens it only for writing.
func WasClosed(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if err != nil || flags&unix.O_ACCMODE != unix.O_RDWR {
		return false
	}
	var ours, null unix.Stat_t
	return unix.Fstat(fd, &ours) == nil && unix.Stat(os.DevNull, &null) == nil && ours.Dev == null.Dev && ours.Ino == null.Ino
}

func stat(fd int) (info unix.Stat_t) {
	_ = unix.Fstat(fd, &info) // the first read or write reports a bad descriptor
	return info
}

func fileType(fd int) uint32 {
	return uint32(stat(fd).Mode) & unix.S_IFMT //nolint:unconvert // Mode is narrower on the BSDs
}

func writeSocket(fd int, p []byte) (int, error) {
	return unix.SendmsgN(fd, p, nil, nil, unix.MSG_DONTWAIT)
}

// holdsInput reports whether input has been taken and not yet sent.
func (s *Session) holdsInput() bool { return s.up.holds() || s.file.holds() }

// holdsOutput reports whether bytes from the peer are waiting for the output.
func (s *Session) holdsOutput() bool { return s.down.holds() || s.splicer.holds() }
