package netcat

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/netcat/child"
	"ringcat/internal/netcat/sock"
	"ringcat/internal/netcat/stream"
)

// programGrace is how long a program may go on after its caller has gone.
const programGrace = time.Second

// startProgram tells the program who is at each end, under ncat's names.
func (c *Command) startProgram(local, remote net.Addr) (*child.Program, error) {
	localHost, localPort := hostAndPort(replyAddress(local, remote))
	remoteHost, remotePort := hostAndPort(remote)
	environment := append(slices.Clone(c.Environment),
		"NCAT_LOCAL_ADDR="+localHost, "NCAT_LOCAL_PORT="+localPort,
		"NCAT_REMOTE_ADDR="+remoteHost, "NCAT_REMOTE_PORT="+remotePort,
		"NCAT_PROTO="+strings.ToUpper(c.Socket.Protocol()))
	return child.Start(c.Program, environment, c.Key != nil)
}

// replyAddress is the local address, or for a UDP socket that is bound to every
// address, the one that its replies come from.
func replyAddress(local, remote net.Addr) net.Addr {
	bound, isUDP := local.(*net.UDPAddr)
	if !isUDP || !bound.IP.IsUnspecified() {
		return local
	}
	route, err := net.Dial("udp", remote.String()) // which sends nothing
	if err != nil {
		return local
	}
	defer route.Close()
	return &net.UDPAddr{IP: route.LocalAddr().(*net.UDPAddr).IP, Port: bound.Port}
}

// hostAndPort follows ncat, which calls either end of a Unix socket localhost.
func hostAndPort(address net.Addr) (host, port string) {
	at := sock.AddrPort(address)
	if !at.IsValid() {
		return "localhost", ""
	}
	return at.Addr().String(), fmt.Sprint(at.Port())
}

// runProgram joins a socket to a new process, closes it, and waits for the process.
func (c *Command) runProgram(socket int, layer stream.Layer, local, remote net.Addr) error {
	program, err := c.startProgram(local, remote)
	if err != nil {
		unix.Close(socket)
		return err
	}
	return c.relayProgram(program, socket, layer)
}

// relayProgram goes through pipes, so that every stream rule applies. It closes the socket.
func (c *Command) relayProgram(program *child.Program, socket int, layer stream.Layer) error {
	rules := c.Rules
	if c.Keep {
		// A program that neither reads nor writes would never notice that its caller has gone.
		sock.KeepAlive(socket, sock.ProgramSilence)
		rules.OutputGrace = programGrace
	}
	ending, err := stream.ForProgram(rules, program).Converse(socket, layer)
	unix.Close(socket)
	if err != nil && layer != nil {
		program.EndAfter(0) // before it can take what it has read for the whole
	}
	program.CloseInput()
	program.CloseOutput()
	switch {
	case ending == stream.WentIdle:
		program.EndAfter(0)
	case c.Keep:
		program.EndAfter(programGrace)
	default:
		program.Wait()
	}
	return err
}

// servePrograms outlives any one caller's trouble. Callers past the limits wait their turn.
func (c *Command) servePrograms(callers *gate) error {
	running := make(chan struct{}, c.callerLimit(descriptorsPerProgram))
	for {
		running <- struct{}{}
		conn, err := callers.next()
		if err != nil {
			return err
		}
		othersRun := func() bool { return len(running) > 1 }
		program, socket, err := c.startInTurn(conn, othersRun)
		if err != nil {
			c.Note("%v", err)
			<-running
			continue
		}
		go func() {
			err := c.relayProgram(program, socket, conn.layer)
			// A plain server's callers hang up early all the time, as every probe does.
			_, hungUp := errors.AsType[*stream.IncompleteError](err)
			if err != nil && (!hungUp || c.Verbose || c.Rules.Strict || conn.layer != nil) {
				c.Note("%v", err)
			}
			<-running
		}()
	}
}

// startInTurn starts a caller's program and detaches its socket. If the system
// is out of descriptors or processes, it waits for other programs to end.
func (c *Command) startInTurn(conn connection, othersRun func() bool) (*child.Program, int, error) {
	defer conn.Close()
	socket := -1
	for {
		mayWait := othersRun()
		var program *child.Program
		var err error
		if socket < 0 {
			socket, err = sock.Detach(conn)
		}
		if err == nil {
			program, err = c.startProgram(conn.LocalAddr(), conn.RemoteAddr())
		}
		if err == nil {
			return program, socket, nil
		}
		if !mayWait || !isShortage(err) {
			unix.Close(socket)
			return nil, -1, err
		}
		time.Sleep(retryPause)
	}
}

func isShortage(err error) bool {
	return sock.OutOfDescriptors(err) || errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.ENOMEM)
}
