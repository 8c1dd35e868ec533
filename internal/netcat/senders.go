package netcat

import (
	"fmt"
	"net"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/netcat/child"
	"ringcat/internal/netcat/stream"
)

// senderIdle ends the program of a sender that has gone quiet, unless the user gives a limit.
const senderIdle = time.Minute

// senders runs a program for each sender of datagrams. A program's conversation
// gets its sender's datagrams through a pair of sockets, and replies directly.
type senders struct {
	*Command
	socket net.PacketConn
	limit  int

	mu      sync.Mutex
	inboxes map[string]int // by the sender's address: our socket of the pair
}

func (c *Command) serveSenders(socket net.PacketConn) error {
	s := &senders{Command: c, socket: socket, limit: c.callerLimit(descriptorsPerProgram), inboxes: map[string]int{}}
	datagram := make([]byte, 64<<10)
	for {
		n, sender, err := socket.ReadFrom(datagram)
		if err != nil {
			return err
		}
		if err := s.pass(datagram[:n], sender); err != nil {
			c.Note("dropped a datagram from %s: %v", c.callerName(sender), err)
		}
	}
}

// pass gives a datagram to its sender's program, which it starts if need be.
func (s *senders) pass(datagram []byte, sender net.Addr) error {
	s.mu.Lock()
	inbox, isKnown := s.inboxes[fmt.Sprint(sender)]
	isFull := len(s.inboxes) >= s.limit
	if isKnown {
		_, _ = unix.Write(inbox, datagram) // a full inbox drops it, as a full socket would
	}
	s.mu.Unlock()
	switch {
	case isKnown, !s.Unix && !s.admit(sender):
		return nil
	case isFull:
		return fmt.Errorf("%d programs are running already", s.limit)
	}
	return s.start(datagram, sender)
}

func (s *senders) start(first []byte, sender net.Addr) error {
	inbox, theirs, err := datagramPair()
	if err != nil {
		return err
	}
	program, err := s.startProgram(s.socket.LocalAddr(), sender)
	if err != nil {
		unix.Close(inbox)
		unix.Close(theirs)
		return err
	}
	s.reportEvent("Connection received on", sender)
	_, _ = unix.Write(inbox, first)
	s.mu.Lock()
	s.inboxes[fmt.Sprint(sender)] = inbox
	s.mu.Unlock()
	go s.serve(program, theirs, sender)
	return nil
}

func (s *senders) serve(program *child.Program, socket int, sender net.Addr) {
	rules := s.Rules
	if rules.Idle == stream.Never {
		rules.Idle = senderIdle
	}
	rules.Reply = func(p []byte) { _, _ = s.socket.WriteTo(p, sender) } // a datagram may be lost
	rules.OutputGrace = programGrace
	_, err := stream.ForProgram(rules, program).Converse(socket, nil)
	if err != nil {
		s.Note("%v", err)
	}

	// The sender's next datagram starts a new program.
	s.mu.Lock()
	unix.Close(s.inboxes[fmt.Sprint(sender)])
	delete(s.inboxes, fmt.Sprint(sender))
	s.mu.Unlock()
	unix.Close(socket)

	program.CloseInput()
	program.CloseOutput()
	program.EndAfter(programGrace)
}

// datagramPair makes two joined sockets that do not block. Only this goroutine
// starts programs, so none can inherit them meanwhile.
func datagramPair() (one, other int, err error) {
	const room = 256 << 10 // outside Linux, the default is less than one large datagram
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
	if err != nil {
		return -1, -1, err
	}
	for _, socket := range pair {
		unix.CloseOnExec(socket)
		_ = unix.SetNonblock(socket, true)
		_ = unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_SNDBUF, room)
		_ = unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_RCVBUF, room)
	}
	return pair[0], pair[1], nil
}
