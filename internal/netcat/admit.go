package netcat

import (
	"net"
	"net/netip"
	"time"

	"ringcat/internal/netcat/sock"
)

// nameServerPatience is how long a caller is kept waiting while the name server
// does not answer for some allowed name.
const nameServerPatience = 30 * time.Second

// admit reports whether a caller is to be heard, and says why if not.
func (c *Command) admit(caller net.Addr) bool {
	host := sock.AddrPort(caller).Addr()
	if c.Deny != nil && c.Deny.Knows(host) {
		c.Note("refused a caller from %s, which is a denied host", host)
		return false
	}
	if c.Allow == nil || c.Allow.Search(host) || c.awaitNameServer(host) {
		return true
	}
	if name := c.Allow.Failure(sock.ErrNoAnswer); name != "" {
		c.Note("refused a caller from %s, because the look-up of the allowed name %s timed out", host, name)
		return false
	}
	c.Note("refused a caller from %s, which is not an allowed host (--allow-any hears everyone)", host)
	if name := c.Allow.Failure(sock.ErrNoName); name != "" {
		c.Note("the allowed name %s was not found", name)
	}
	return false
}

// awaitNameServer asks again for names that got no answer, and reports whether
// the caller turns out to be allowed. A datagram does not wait, since all the
// others would wait behind it.
func (c *Command) awaitNameServer(host netip.Addr) bool {
	name := c.Allow.Failure(sock.ErrNoAnswer)
	if name == "" || c.Socket.Datagrams {
		return false
	}
	c.Note("a caller from %s must wait, because the look-up of the allowed name %s timed out", host, name)
	end := time.Now().Add(nameServerPatience)
	for c.Allow.Failure(sock.ErrNoAnswer) != "" && time.Now().Before(end) {
		if c.Allow.Search(host) {
			return true
		}
	}
	return c.Allow.Knows(host)
}
