package secure

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"ringcat/internal/common/text"
)

// What a peer can make us hold before the handshake is done. A listener asks
// for no certificates, and may have many callers at once.
const (
	maxServerHandshake = 1 << 20
	maxClientHandshake = 32 << 10
)

// A Check is how much a client verifies of its server's certificate. Short of
// CheckAll, it also takes the older kinds of TLS that ncat takes.
type Check int

// The checks.
const (
	CheckNothing Check = iota
	// CheckLikeNcat is CheckAll, but a certificate that lists no names may give
	// its name as the subject's common name.
	CheckLikeNcat
	CheckAll // the chain, the dates and the name
)

// TLSOptions describe ordinary TLS, with certificates.
type TLSOptions struct {
	Check      Check
	TrustFile  string // takes the place of the system's authorities
	CertFile   string
	KeyFile    string // by default, the key is in CertFile
	ServerName string // by default, the host that is called
	Protocols  []string
	// NeedsGoodbye makes it a failure if the socket closes before the TLS stream has ended.
	NeedsGoodbye bool
}

// TLS is one end's side of ordinary TLS.
type TLS struct {
	config       *tls.Config
	needsGoodbye bool
}

// Server reads the files that a listener needs. Without a certificate it makes one.
func (o *TLSOptions) Server() (*TLS, error) {
	var certificate tls.Certificate
	var err error
	if o.CertFile == "" {
		certificate, err = temporaryCertificate()
	} else {
		certificate, err = loadCertificate(o.CertFile, o.KeyFile)
	}
	config := &tls.Config{
		Certificates: []tls.Certificate{certificate},
		NextProtos:   o.Protocols,
		// A ticket that a one-way sender never reads would turn its close into a reset.
		SessionTicketsDisabled: true,
	}
	return &TLS{config, o.NeedsGoodbye}, err
}

// Client reads the files that a client of host needs.
func (o *TLSOptions) Client(host string) (*TLS, error) {
	config := &tls.Config{ServerName: cmp.Or(o.ServerName, host), NextProtos: o.Protocols}
	if o.CertFile != "" {
		certificate, err := loadCertificate(o.CertFile, o.KeyFile)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	var err error
	if o.Check == CheckLikeNcat {
		config.VerifyConnection = func(state tls.ConnectionState) error {
			return verifyLikeNcat(state.PeerCertificates, config.ServerName, config.RootCAs)
		}
	}
	if o.Check != CheckAll {
		config.InsecureSkipVerify = true
		err = reachLikeNcat(config) // which also decides what the trust file may hold
	}
	if err == nil && o.TrustFile != "" {
		config.RootCAs, err = loadTrusted(o.TrustFile)
	}
	return &TLS{config, o.NeedsGoodbye}, err
}

// Call does the client's half of the handshake, within conn's deadline.
func (t *TLS) Call(conn net.Conn) (*Conn, error) {
	wire := newTransport(conn, maxServerHandshake)
	return t.handshake(tls.Client(wire, t.config), wire)
}

// Answer does the server's half of the handshake, within conn's deadline.
func (t *TLS) Answer(conn net.Conn) (*Conn, error) {
	wire := newTransport(conn, maxClientHandshake)
	return t.handshake(tls.Server(wire, t.config), wire)
}

func (t *TLS) handshake(session *tls.Conn, wire *transport) (*Conn, error) {
	err := session.Handshake()
	_ = wire.Flush() // our last message, or an alert; if the peer has gone, the next read says so
	if err != nil {
		return nil, explain(err)
	}
	wire.allowance = unlimited
	wire.mayRenegotiate = t.config.Renegotiation != tls.RenegotiateNever
	return &Conn{wire, session, t.needsGoodbye}, nil
}

// explain words a failed handshake. Text from a certificate is made safe to print.
func explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrCut
	}
	failure, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok {
		return err
	}
	why := strings.Trim(fmt.Sprintf("%q", strings.TrimPrefix(failure.Err.Error(), "x509: ")), `"`)
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		why += "\nhint: --ssl-trustfile FILE names the certificates to trust"
	}
	return certificateError(why)
}

type certificateError string

func (e certificateError) Error() string { return "the server's certificate is refused: " + string(e) }

// Describe says what was agreed, and what the server's certificate is if we are the client.
func (c *Conn) Describe() string {
	state := c.session.ConnectionState()
	description := tls.VersionName(state.Version) + " with " + tls.CipherSuiteName(state.CipherSuite)
	if state.NegotiatedProtocol != "" {
		description += ", protocol " + text.Excerpt(state.NegotiatedProtocol)
	}
	if len(state.PeerCertificates) > 0 {
		leaf := state.PeerCertificates[0]
		description += fmt.Sprintf("\nCertificate for %s from %s, valid until %s",
			text.Excerpt(leaf.Subject.String()), text.Excerpt(leaf.Issuer.String()), leaf.NotAfter.UTC().Format(time.RFC3339))
	}
	return description
}
