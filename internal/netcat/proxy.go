package netcat

import (
	"errors"
	"net/netip"
	"time"

	"ringcat/internal/netcat/proxy"
	"ringcat/internal/netcat/sock"
)

// A Proxy is the way to the host.
type Proxy struct {
	Protocol proxy.Protocol
	Host     string
	Port     uint16
	Login    proxy.Login
	AskFor   string // a user whose password is asked for if the proxy wants a login
	DNS      ProxyDNS
}

// ProxyDNS says who looks up the name of the host behind a proxy.
type ProxyDNS string

// The choices, under ncat's names.
const (
	DNSRemote ProxyDNS = "remote"
	DNSLocal  ProxyDNS = "local"
	DNSBoth   ProxyDNS = "both" // we try first
	DNSNone   ProxyDNS = "none"
)

func (c *client) viaProxy(port uint16, limit time.Duration) callResult {
	host, err := c.hostForProxy()
	if err != nil {
		return callResult{fatal: lookupError(c.Host, port, err)}
	}
	call, err := c.askProxy(host, port, limit, c.Proxy.Login)
	if errors.Is(err, proxy.ErrLogin) && c.Proxy.AskFor != "" {
		password, passwordErr := c.password()
		if passwordErr != nil {
			return callResult{fatal: passwordErr}
		}
		call, err = c.askProxy(host, port, limit, proxy.Login{User: c.Proxy.AskFor, Password: password})
	}
	if sock.TimedOut(err) {
		err = errors.New("the proxy did not answer in time")
	}
	if err != nil {
		call.report = append(call.report, c.withName(sock.Reason(err)))
	}
	return call
}

// hostForProxy is the host's name or its address, whichever the proxy is to get.
func (c *client) hostForProxy() (string, error) {
	_, notLiteral := netip.ParseAddr(c.Host)
	if c.Proxy.DNS == DNSRemote || notLiteral == nil {
		return c.Host, nil
	}
	resolver := sock.Options{Family: c.Socket.Family, Numeric: c.Proxy.DNS == DNSNone}
	if c.Proxy.Protocol == proxy.SOCKS4 {
		resolver.Family = sock.IPv4
	}
	found, err := resolver.Lookup(c.Host)
	switch {
	case err == nil:
		return found[0].String(), nil
	case c.Proxy.DNS == DNSBoth:
		return c.Host, nil
	}
	return "", err
}

func (c *client) askProxy(host string, port uint16, limit time.Duration, login proxy.Login) (callResult, error) {
	call, _ := c.dial(c.Proxy.Host, c.Proxy.Port, limit)
	if !call.answered() {
		return call, nil
	}
	if limit > 0 {
		_ = call.SetDeadline(time.Now().Add(limit))
	}
	err := c.Proxy.Protocol.Connect(call.Conn, host, port, login)
	if err != nil {
		call.hangUp()
	}
	return call, err
}
