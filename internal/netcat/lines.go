package netcat

import (
	"cmp"
	"net"
	"os"

	"ringcat/internal/netcat/lines"
)

func (c *Command) sender() lines.Sender {
	wait := cmp.Or(c.ConnectLimit, lines.DefaultWait)
	return lines.Sender{Wait: wait, Dial: func(t lines.Target) (*net.TCPConn, error) {
		conn, err := c.Socket.DialHost(t.Host, t.Port, wait)
		if err != nil {
			return nil, err
		}
		return conn.(*net.TCPConn), nil
	}}
}

func (c *Command) collect() error {
	socket, local, err := c.bind()
	if err != nil {
		return err
	}
	if err := c.ready(local); err != nil {
		return err
	}
	listener := &lines.Listener{Socket: socket.(*net.TCPListener), Note: c.Note, Admit: func(caller net.Addr) bool {
		if !c.admit(caller) {
			return false
		}
		c.narrate("Connection received on", caller)
		return true
	}}
	if c.Mode == Route {
		return listener.Route(c.sender(), os.Stdin, os.Stdout)
	}
	return listener.Collect(os.Stdout, c.Keep)
}
