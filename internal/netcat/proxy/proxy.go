// Package proxy asks a SOCKS or HTTP proxy for a connection. It reads not one
// byte past the proxy's reply, since the server's greeting may follow at once.
package proxy

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"ringcat/internal/common/text"
)

// A Protocol is a way to talk to a proxy.
type Protocol int

// The protocols.
const (
	SOCKS5 Protocol = iota
	SOCKS4
	HTTP
)

// ParseProtocol reads nc's or ncat's name for a protocol.
func ParseProtocol(name string) (Protocol, error) {
	switch strings.ToLower(name) {
	case "5", "socks5":
		return SOCKS5, nil
	case "4", "socks4":
		return SOCKS4, nil
	case "connect", "http":
		return HTTP, nil
	}
	return 0, errors.New("unsupported proxy protocol: use 5, 4 or connect")
}

// Port is where such a proxy usually listens.
func (p Protocol) Port() uint16 {
	if p == HTTP {
		return 3128
	}
	return 1080
}

// ErrLogin is wrapped by the error from a proxy that wants a login, or another.
var ErrLogin = errors.New("the proxy wants a valid user and password")

// A Login is sent only if it has a user. SOCKS 4 has no password.
type Login struct{ User, Password string }

// Connect asks the proxy on conn for host and port.
func (p Protocol) Connect(conn io.ReadWriter, host string, port uint16, login Login) error {
	if !canAskFor(host) {
		return fmt.Errorf("%s is not a host name or an address that a proxy takes", text.Excerpt(host))
	}
	var err error
	switch p {
	case SOCKS5:
		err = socks5(conn, host, port, login)
	case SOCKS4:
		err = socks4(conn, host, port, login)
	case HTTP:
		err = connect(conn, host, port, login)
	}
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return errors.New("the proxy closed the connection before it had answered")
	}
	return err
}

func canAskFor(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Zone() == ""
	}
	return text.IsHostName(host) && len(host) <= 255
}

// ask sends a request and reads exactly size bytes of the reply.
func ask(conn io.ReadWriter, request []byte, size int) ([]byte, error) {
	if _, err := conn.Write(request); err != nil {
		return nil, err
	}
	reply := make([]byte, size)
	_, err := io.ReadFull(conn, reply)
	return reply, err
}

func socks4(conn io.ReadWriter, host string, port uint16, login Login) error {
	const granted = 90
	words := login.User + "\x00"
	address, err := netip.ParseAddr(host)
	if err != nil { // SOCKS 4a: this address says that a name follows
		address = netip.AddrFrom4([4]byte{0, 0, 0, 1})
		words += host + "\x00"
	}
	if !address.Is4() {
		return fmt.Errorf("SOCKS 4 needs an IPv4 address, not %s", host)
	}
	request := append(binary.BigEndian.AppendUint16([]byte{4, 1}, port), address.AsSlice()...)
	reply, err := ask(conn, append(request, words...), 8)
	if err != nil || reply[1] == granted {
		return err
	}
	return refusal(4, reply[1], granted+1,
		"Request rejected or failed",
		"SOCKS server cannot connect to identd on the client",
		"Client program and identd report different user-ids")
}

// The address types of RFC 1928.
const (
	typeIPv4 = 1
	typeName = 3
	typeIPv6 = 4
)

func socks5(conn io.ReadWriter, host string, port uint16, login Login) error {
	if err := socks5Login(conn, login); err != nil {
		return err
	}
	request := appendAddress([]byte{5, 1, 0}, host)
	reply, err := ask(conn, binary.BigEndian.AppendUint16(request, port), 2)
	if err != nil {
		return err
	}
	if reply[1] != 0 {
		return refusal(5, reply[1], 1,
			"General SOCKS server failure", "Connection not allowed by ruleset", "Network unreachable",
			"Host unreachable", "Connection refused", "TTL expired", "Command not supported",
			"Address type not supported")
	}
	return skipBoundAddress(conn)
}

func appendAddress(request []byte, host string) []byte {
	address, err := netip.ParseAddr(host)
	switch {
	case err != nil:
		return appendCounted(append(request, typeName), host)
	case address.Is4():
		request = append(request, typeIPv4)
	default:
		request = append(request, typeIPv6)
	}
	return append(request, address.AsSlice()...)
}

// skipBoundAddress reads the end of a SOCKS 5 reply: the proxy's own address and port.
func skipBoundAddress(conn io.Reader) error {
	var start [3]byte // reserved, the address type, the address's first byte
	if _, err := io.ReadFull(conn, start[:]); err != nil {
		return err
	}
	var rest int64
	switch start[1] {
	case typeIPv4:
		rest = net.IPv4len - 1
	case typeIPv6:
		rest = net.IPv6len - 1
	case typeName:
		rest = int64(start[2])
	default:
		return fmt.Errorf("connection failed, unsupported address type %d", start[1])
	}
	const portSize = 2
	_, err := io.CopyN(io.Discard, conn, rest+portSize)
	return err
}

func socks5Login(conn io.ReadWriter, login Login) error {
	const open, password = 0, 2
	greeting := []byte{5, 1, open}
	if login.User != "" {
		greeting = []byte{5, 2, open, password}
	}
	reply, err := ask(conn, greeting, 2)
	switch {
	case err != nil:
		return err
	case reply[0] != 5:
		return errors.New("the proxy does not speak SOCKS 5: choose its protocol with -X")
	case reply[1] == open:
		return nil
	case reply[1] != password || login.User == "":
		return fmt.Errorf("authentication method negotiation failed: %w", ErrLogin)
	case len(login.User) > 255 || len(login.Password) > 255:
		return errors.New("SOCKS 5 takes a user and a password of at most 255 bytes each")
	}
	reply, err = ask(conn, appendCounted(appendCounted([]byte{1}, login.User), login.Password), 2)
	if err == nil && reply[1] != 0 {
		return ErrLogin
	}
	return err
}

func appendCounted(p []byte, s string) []byte { return append(append(p, byte(len(s))), s...) }

// refusal words a SOCKS reply code as nc does. The reasons start at code first.
func refusal(version int, code, first byte, reasons ...string) error {
	reason := "Unknown error"
	if i := int(code - first); i < len(reasons) {
		reason = reasons[i]
	}
	return fmt.Errorf("connection failed, SOCKSv%d error: %s", version, reason)
}

// A statusError is an HTTP proxy's status line.
type statusError struct {
	line  string
	login bool
}

func (e statusError) Error() string { return "Proxy error: " + text.Excerpt(e.line) }

func (e statusError) Is(target error) bool { return e.login && target == ErrLogin }

func connect(conn io.ReadWriter, host string, port uint16, login Login) error {
	const maxHeader = 64 << 10
	request := "CONNECT " + net.JoinHostPort(host, strconv.Itoa(int(port))) + " HTTP/1.0\r\n"
	if login.User != "" {
		request += "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(login.User+":"+login.Password)) + "\r\n"
	}
	if _, err := io.WriteString(conn, request+"\r\n"); err != nil {
		return err
	}
	header := &io.LimitedReader{R: conn, N: maxHeader}
	line, err := readLine(header)
	if err == nil {
		version, rest, _ := strings.Cut(line, " ")
		code, _, _ := strings.Cut(rest, " ")
		if version != "HTTP/1.0" && version != "HTTP/1.1" || code != "200" {
			return statusError{line, code == "407"}
		}
	}
	for err == nil && line != "" {
		line, err = readLine(header)
	}
	if err != nil && header.N == 0 {
		return errors.New("the proxy's reply is longer than the limit of 64 KiB")
	}
	return err
}

func readLine(r io.Reader) (string, error) {
	var line []byte
	next := make([]byte, 1)
	for {
		_, err := io.ReadFull(r, next)
		if err != nil || next[0] == '\n' {
			return strings.TrimSuffix(string(line), "\r"), err
		}
		line = append(line, next[0])
	}
}
