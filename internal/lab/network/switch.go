//go:build linux

package network

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A Switch carries packets between the hosts, in place of the kernel.
type Switch struct {
	// Intake, from OpenIntake, makes the switch carry every packet. With none it
	// carries only broadcasts and multicasts.
	Intake     Intake
	Conditions Conditions
	// Tap, unless it is nil, is told of each packet, and when it left its host.
	Tap func(from Host, to []Host, packet Packet, sent time.Time) Journey

	network  *Network
	socket   packetSocket
	dice     dice
	queue    *delayQueue
	dropped  atomic.Int64
	caughtUp chan int // at each marker, how many packets came since the last
}

// A Journey is told what becomes of a packet, at each host that it was sent to.
type Journey interface {
	Lost(to Host)
	// Arrive must call deliver. A packet that was duplicated arrives twice.
	Arrive(to Host, deliver func())
}

// Unwatched is a Journey that nobody follows.
type Unwatched struct{}

// Lost does nothing.
func (Unwatched) Lost(Host) {}

// Arrive delivers the packet.
func (Unwatched) Arrive(_ Host, deliver func()) { deliver() }

// Start has the switch work until the process ends.
func (s *Switch) Start(n *Network) (err error) {
	s.network, s.dice, s.queue = n, newDice(s.Conditions), newDelayQueue()
	s.caughtUp = make(chan int, 1)
	s.socket, err = openPacketSocket()
	if err != nil {
		return fmt.Errorf("cannot open a packet socket: %w", err)
	}
	if s.Intake == nil {
		s.Intake = s.socket
		err = s.socket.takeBroadcasts(n.lan)
	} else {
		err = n.stopRouting()
	}
	if err != nil {
		return fmt.Errorf("cannot start the switch: %w", err)
	}
	go func() { n.fail(s.work()) }()
	return nil
}

func (s *Switch) work() error {
	count := 0
	lastSent := map[Host]time.Time{}
	for {
		c, err := s.Intake.next()
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return fmt.Errorf("the switch failed: %w", err)
		case c.index == loopback:
			select {
			case s.caughtUp <- count:
				count = 0
			default:
			}
		case c.isValid():
			count++
			// A host's packets keep their order, although two cores may have stamped them.
			from := atPort(c.index)
			if !c.sent.After(lastSent[from]) {
				c.sent = lastSent[from].Add(time.Nanosecond)
			}
			lastSent[from] = c.sent
			s.carry(from, c.Packet, c.sent)
		}
	}
}

func (s *Switch) carry(from Host, packet Packet, sent time.Time) {
	receivers := s.network.receivers(from, packet)
	if len(receivers) == 0 {
		return
	}
	packet.dropUDPChecksum()
	var journey Journey = Unwatched{}
	if s.Tap != nil {
		journey = s.Tap(from, receivers, packet, sent)
	}
	for _, to := range receivers {
		path := Path{from, to}
		delays := s.dice.throw(path, packet.Protocol())
		if len(delays) == 0 || s.network.isBlocked(path) {
			journey.Lost(to)
			continue
		}
		arrive := func() { journey.Arrive(to, func() { s.deliver(to, packet) }) }
		for _, delay := range delays {
			if !s.queue.add(sent.Add(delay), arrive) {
				s.dropped.Add(1)
			}
		}
	}
}

// receivers lists the hosts that a packet is for. A multicast goes to all the
// others, as on a simple switch, and each ignores a group that it has not joined.
func (n *Network) receivers(from Host, packet Packet) []Host {
	n.mu.Lock()
	defer n.mu.Unlock()
	destination := packet.Destination()
	host, isHeld := n.receiver(from, destination)
	if isHeld {
		return []Host{host}
	}
	if !n.IsGroup(destination) || packet.Protocol() == unix.IPPROTO_IGMP {
		return nil
	}
	var others []Host
	for host := range Host(len(n.addresses)) {
		if host != from {
			others = append(others, host)
		}
	}
	return others
}

func (n *Network) isBlocked(path Path) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.blocks[path] > 0
}

// IsGroup reports whether an address is one for broadcast or multicast.
func (n *Network) IsGroup(address netip.Addr) bool {
	return address.IsMulticast() || address == n.lan.broadcast || address == netip.AddrFrom4([4]byte{255, 255, 255, 255})
}

func (s *Switch) deliver(to Host, packet Packet) {
	err := s.socket.send(to, packet)
	if err != nil {
		s.dropped.Add(1)
	}
}

// Flush delivers at once all that is on its way, and the answers of the hosts'
// kernels. It is for a switch that has a Tap, when the hosts have been killed.
func (s *Switch) Flush() error {
	s.queue.hurry()
	const mostRounds = 8 // a socket that was closed with much to send could go on for long
	for range mostRounds {
		count, err := s.catchUp()
		if err != nil || count == 0 {
			return err
		}
	}
	return nil
}

// catchUp sends a marker over the router's loopback, and waits for work to reach it.
func (s *Switch) catchUp() (count int, err error) {
	marker, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	defer marker.Close()
	for {
		_, err := marker.WriteTo(nil, marker.LocalAddr())
		if err != nil {
			return 0, err
		}
		select {
		case count := <-s.caughtUp:
			return count, nil
		case err := <-s.network.Failed():
			return 0, err
		case <-time.After(100 * time.Millisecond): // a full intake has no room for the marker
		}
	}
}

// Dropped counts the packets that the switch lost for lack of room. Call it once, at the end.
func (s *Switch) Dropped() int { return int(s.dropped.Load()) + s.Intake.dropped() }
