// Package secure puts TLS on a connection, in two ways. With a shared key, both
// ends prove that they hold it, and each confirms what it has written out. With
// certificates, it is the ordinary TLS that other programs speak.
//
// All cryptography is the standard library's.
package secure

import (
	"bytes"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/big"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"ringcat/internal/common/route"
)

const (
	minSecret  = 16
	maxKeyFile = 64 << 10
	maxJob     = 1024

	// protocol names this version of the keyed exchange, in the TLS handshake
	// and in the derivation of the identity.
	protocol = "ringcat-key/1"
)

// A Key is what an end must share with its peer: a secret and a job.
type Key struct {
	job    string
	public ed25519.PublicKey
	config *tls.Config

	renewAfter, maxRecords int
}

// NewKey derives a TLS identity from a secret. Everybody with the same secret
// gets the same identity, so an end only has to compare its peer's with its own.
// A nil secret gives an identity that anybody can make, for a job without a key.
func NewKey(secret []byte, job string) (*Key, error) {
	private, err := identity(secret)
	if err != nil {
		return nil, err
	}
	// Only the public key in the certificate is ever looked at.
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(nil, template, template, private.Public(), private)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{
		Certificates:                []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		MinVersion:                  tls.VersionTLS13,
		CurvePreferences:            []tls.CurveID{tls.X25519},
		NextProtos:                  []string{protocol},
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
		// TLS checks that the peer owns its certificate, and checkPeer that it is ours.
		ClientAuth:         tls.RequestClientCert,
		InsecureSkipVerify: true,
	}
	return &Key{job: job, public: private.Public().(ed25519.PublicKey), config: config, renewAfter: renewAfter, maxRecords: maxRecords}, nil
}

func identity(secret []byte) (ed25519.PrivateKey, error) {
	seed, err := hkdf.Key(sha256.New, secret, nil, protocol, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	return ed25519.NewKeyFromSeed(seed), nil
}

// checkPeer must be called after the handshake and before anything is sent.
func (k *Key) checkPeer(state tls.ConnectionState) error {
	if state.NegotiatedProtocol != protocol || len(state.PeerCertificates) == 0 {
		return route.Failure{Cause: route.NoKey} // it speaks ordinary TLS
	}
	theirs := state.PeerCertificates[0].PublicKey
	if k.public.Equal(theirs) {
		return nil
	}
	private, err := identity(nil)
	if err != nil {
		return err
	}
	keyless := private.Public().(ed25519.PublicKey)
	switch {
	case keyless.Equal(theirs):
		return route.Failure{Cause: route.NoKey}
	case keyless.Equal(k.public):
		return route.Failure{Cause: route.KeyWanted}
	}
	return route.Failure{Cause: route.WrongKey}
}

// ReadSecret reads a key file, less a byte order mark and the white space
// around the secret.
func ReadSecret(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o066 != 0 {
		return nil, fmt.Errorf("other users can read or change the key file %q\nhint: run chmod 600 on it", path)
	}
	content, err := readText(path, maxKeyFile, "64 KiB")
	if err != nil {
		return nil, fmt.Errorf("cannot read the key: %w", err)
	}
	secret := bytes.TrimSpace(content)
	if len(secret) < minSecret {
		return nil, fmt.Errorf("the key in %q is shorter than %d bytes\nhint: ringctl keygen FILE makes a key", path, minSecret)
	}
	return secret, nil
}

// CheckJob reports whether a job's text is fit to be shown on one line.
func CheckJob(job string) error {
	if len(job) > maxJob {
		return fmt.Errorf("it is longer than the limit of %d bytes", maxJob)
	}
	unprintable := func(r rune) bool { return !unicode.IsGraphic(r) }
	if !utf8.ValidString(job) || strings.ContainsFunc(job, unprintable) {
		return errors.New("it must be printable text")
	}
	return nil
}
