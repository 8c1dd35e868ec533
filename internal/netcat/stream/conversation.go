package stream

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
)

const (
	maxAnswers = 64 << 10 // of telnet, waiting to be sent
	// How often a waiting conversation asks whether the peer's host still answers.
	pathCheckPause = 2 * time.Second
)

type conversation struct {
	*Session
	link  link
	keyed *secure.KeyedConn // the link's layer, if it has receipts

	// Which of the four ends are still in use.
	reading, sending, receiving, writing bool

	ending          Ending
	inputEnded      bool  // its end was read, or there is none to read
	receivedAll     bool  // the end of the peer's stream was read
	leftWithReceipt bool  // the peer closed after giving its receipt
	socketIsDead    bool  // it can take nothing more
	confirmed       bool  // the peer has been given our receipt
	closesCleanly   bool  // even after a failure
	explained       bool  // the user has been told what is being waited for
	broken          error // the first failure of the connection

	inputAtStart            unix.Stat_t
	sent, received, written uint64
	reads                   int

	active   time.Time // when bytes last moved
	lastSent time.Time
	nextLine time.Time // Interval holds the input back until then
	batch    batch
	telnet   telnet
	answers  []byte // to the peer's telnet requests, not yet sent
}

// Converse holds one conversation on a non-blocking socket, which it leaves
// open. layer may be nil. Any error but an IncompleteError is a failure of the
// input or the output. After an error, closing the socket resets it.
func (s *Session) Converse(socket int, layer Layer) (Ending, error) {
	c := conversation{
		Session: s, link: link{socket: socket, layer: layer, admitSender: s.AdmitSender, reply: s.Reply},
		reading: !s.NoInput, inputEnded: s.NoInput, sending: true, receiving: true, writing: !s.SendOnly,
		active: time.Now(), batch: batch{socket: socket}, inputAtStart: stat(s.input),
	}
	c.keyed, _ = layer.(*secure.KeyedConn)
	if layer != nil {
		layer.UseDescriptor(socket)
		c.link.buffered = true // data may have come with the handshake
		c.link.finFollows = c.Listener && c.keyed == nil
	}
	if c.isStrict() && !c.Unix {
		c.link.resetOnClose(true)
		sock.KeepAlive(socket, sock.TransferSilence)
	}
	err := c.run()
	if c.isStrict() && c.sent > 0 && !c.inputIsTerminal {
		s.inputIsSpent = true
	}
	if !c.Datagrams && !c.Unix {
		c.link.resetOnClose(err != nil && !c.closesCleanly)
	}
	return c.ending, err
}

func (c *conversation) isStrict() bool { return c.Strict || c.keyed != nil }

// mustDeliverAll reports whether the input has to arrive whole.
func (c *conversation) mustDeliverAll() bool { return c.isStrict() || c.SendOnly }

func (c *conversation) run() error {
	if c.inputIsSpent {
		return c.turnAway()
	}
	if c.keyed != nil {
		c.passOnEnds() // without input, our stream is complete already
	}
	for !c.over() {
		if err := c.step(); err != nil {
			return err
		}
	}
	return c.finish()
}

// fail notes the first failure of the connection, or the peer's own reason for it.
func (c *conversation) fail(err error) {
	_, isPeersReason := errors.AsType[secure.PeerError](err)
	if isPeersReason || c.broken == nil && !again(err) {
		c.broken = err
	}
}

func (c *conversation) over() bool {
	if c.ending == WentIdle {
		return true
	}
	if c.receiving || c.holdsOutput() || c.sending && c.holdsInput() {
		return false
	}
	return !c.reading || c.endsWithPeer()
}

// endsWithPeer reports whether to stop waiting for input, now that the peer has ended.
func (c *conversation) endsWithPeer() bool {
	if c.inputIsFile {
		return false
	}
	if c.keyed == nil {
		return c.EndWithPeer
	}
	// Stopping would pass a part of the input off as the whole, or a slow input
	// as an empty one. So only a terminal is given up while the peer still listens.
	onlyReceived := c.sent == 0 && c.received > 0
	switch {
	case c.inputIsTerminal:
		return onlyReceived || c.leftWithReceipt || c.Listener
	case !c.EndWithPeer || !c.leftWithReceipt:
		return false
	case c.Listener: // unless its input is idle or stays, only more of it or its end can tell whether some is lost
		return onlyReceived || c.InputStays && c.sent == 0
	}
	return true
}

// ready says which ends can be used without waiting.
type ready struct {
	input, toPeer, fromPeer, output bool
	hungUp                          bool // the socket can take nothing more
}

// step waits until some ends are ready, and serves each of them once.
func (c *conversation) step() error {
	pause := c.linePause()
	r, err := c.wait(pause)
	if err != nil {
		return err
	}
	if r == (ready{}) {
		c.timePassed(pause)
		return nil
	}
	if err := c.upload(r, pause); err != nil {
		return err
	}
	if err := c.download(r); err != nil {
		return err
	}
	c.answerTelnet()
	c.passOnEnds()
	if err := c.link.flush(); err != nil {
		c.sendingFailed(err)
	}
	c.active = time.Now()
	return nil
}

// linePause is how much longer Interval holds the input back.
func (c *conversation) linePause() time.Duration {
	if c.Interval == 0 || !c.sending || !c.up.holds() {
		return 0
	}
	return max(0, time.Until(c.nextLine))
}

func (c *conversation) wait(pause time.Duration) (ready, error) {
	inputIsDue := c.sending && c.holdsInput() && pause == 0
	toSend := inputIsDue || len(c.answers) > 0 || c.link.unflushed() && c.broken == nil
	hasRoom := !c.holdsOutput() && len(c.answers) < maxAnswers
	toReceive := c.receiving && hasRoom || c.awaitsReceipt()
	// An end with nothing to write is still watched, to learn when it goes. With
	// receipts, the output's going matters only if more arrives for it.
	ends := [...]unix.PollFd{
		watch(c.input, c.reading && !c.holdsInput(), unix.POLLIN),
		watch(c.link.socket, c.sending || toSend, writable(toSend)),
		watch(c.link.socket, toReceive, unix.POLLIN),
		watch(c.output, c.writing && (c.holdsOutput() || c.keyed == nil), writable(c.holdsOutput())),
	}
	buffered := toReceive && c.link.buffered
	limit := c.waitLimit(pause)
	if buffered {
		limit = 0
	}
	_, err := poll(ends[:], limit)
	return ready{
		input:    ends[0].Revents != 0,
		toPeer:   ends[1].Revents != 0 && toSend,
		hungUp:   ends[1].Revents != 0 && !toSend,
		fromPeer: ends[2].Revents != 0 || buffered,
		output:   ends[3].Revents != 0,
	}, err
}

func (c *conversation) waitLimit(pause time.Duration) time.Duration {
	limit := c.idleLeft()
	if pause > 0 {
		limit = pause
	}
	if c.batch.on() {
		limit = min(limit, batchWait)
	}
	if c.isStrict() {
		limit = min(limit, pathCheckPause)
	}
	return min(limit, c.graceLeft())
}

// timePassed follows a wait in which no end became ready.
func (c *conversation) timePassed(pause time.Duration) {
	switch {
	case c.batch.on():
		c.batch.stop()
	case pause == 0 && c.idleLeft() == 0:
		c.ending = WentIdle
	case c.graceLeft() == 0:
		c.sendingFailed(unix.ECONNRESET)
		c.receiving = false
		c.stopWriting()
	case c.pathIsDead():
		c.sendingFailed(unix.ETIMEDOUT)
		c.receiving = false
	case c.awaitsOnlyInput() && !c.explained && time.Since(c.active) >= pathCheckPause:
		c.explained = true
		c.Note("all has arrived; waiting for standard input to end\nhint: -d says that there is no input")
	}
}

// awaitsOnlyInput reports whether a keyed listener is held up by an input that has said nothing.
func (c *conversation) awaitsOnlyInput() bool {
	hasReceivedAll := c.receivedAll && c.received > 0
	return c.keyed != nil && c.Listener && c.program == nil && hasReceivedAll && c.reading && c.sent == 0
}

// graceLeft is how much longer to wait for an output that does not take the
// last bytes of a peer that has gone.
func (c *conversation) graceLeft() time.Duration {
	if c.OutputGrace == 0 || !c.socketIsDead || !c.holdsOutput() {
		return Never
	}
	return max(0, c.OutputGrace-time.Since(c.active))
}

func (c *conversation) pathIsDead() bool {
	return c.isStrict() && sock.Unanswered(c.link.socket, sock.TransferSilence)
}

// idleLeft is how much longer the conversation may stay silent. Waiting for a
// slow reader of the output is not silence.
func (c *conversation) idleLeft() time.Duration {
	awaitsInput := c.AwaitInput && c.sending && (c.reading || c.holdsInput())
	if c.Idle == Never || c.holdsOutput() || awaitsInput {
		return Never
	}
	return max(0, c.Idle-time.Since(c.active))
}

// passOnEnds tells each side once the other has ended and all it said is through.
func (c *conversation) passOnEnds() {
	if c.sending && !c.reading && !c.holdsInput() && len(c.answers) == 0 {
		halfClose := c.HalfClose && !c.Datagrams && c.programStatus() == 0
		if halfClose {
			c.link.closeWrite()
		}
		if c.EndWithInput {
			c.receiving = false
			c.ending = InputEnded
		}
		// Without a half-close, telnet requests can still be answered.
		c.sending = c.Telnet && !c.HalfClose
	}
	// A program must not take a failure of TLS for the end of its input.
	cutShort := c.broken != nil && c.link.layer != nil
	if c.outputEnded != nil && c.writing && !c.receiving && !c.holdsOutput() && !cutShort {
		c.writing = false
		c.outputEnded()
	}
}

func (c *conversation) record(p []byte) error {
	if c.Record == nil {
		return nil
	}
	_, err := c.Record.Write(p)
	return err
}
