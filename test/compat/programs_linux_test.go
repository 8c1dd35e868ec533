package compat

import (
	"net"
	"testing"

	"golang.org/x/sys/unix"
)

// forgetAfterClose closes cleanly, and has the kernel forget the connection
// after a second. That usually takes a minute.
func (c *peer) forgetAfterClose() {
	raw, err := c.Conn.(*net.TCPConn).SyscallConn()
	c.p.must(err)
	c.p.must(raw.Control(func(fd uintptr) { c.p.must(unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_LINGER2, 1)) }))
	c.Close()
}

func TestProgramOfACallerThatClosedCleanly(t *testing.T) {
	t.Parallel()
	own(t, scenarios{
		"is ended once the caller's host forgets the connection": func(p *play) {
			c := p.server(tcp, "-k -c 'echo $$; exec sleep 600'")
			pid := c.readPid()
			c.forgetAfterClose()
			p.gone(pid)
		},
	})
}
