package compat

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"time"
)

// certificates writes NAME.pem and NAME.key for an authority, ca, and for these servers:
//
//	good       localhost, signed by ca
//	expired    the same, until yesterday
//	misnamed   another.test, signed by ca
//	untrusted  localhost, signed by itself
//	oldstyle   signed by ca, with localhost as its common name and no list of names
func (p *play) certificates() {
	valid := func(name string, names ...string) *x509.Certificate {
		return &x509.Certificate{
			Subject: pkix.Name{CommonName: name}, DNSNames: names,
			NotBefore: time.Now().AddDate(0, 0, -2), NotAfter: time.Now().AddDate(0, 0, 1),
		}
	}
	ca := valid("test authority")
	ca.IsCA, ca.BasicConstraintsValid, ca.KeyUsage = true, true, x509.KeyUsageCertSign
	caKey := p.certificate("ca", ca, nil, nil)
	expired := valid("expired", "localhost")
	expired.NotAfter = time.Now().AddDate(0, 0, -1)
	p.certificate("good", valid("good", "localhost"), ca, caKey)
	p.certificate("expired", expired, ca, caKey)
	p.certificate("misnamed", valid("localhost", "another.test"), ca, caKey)
	p.certificate("oldstyle", valid("localhost"), ca, caKey)
	p.certificate("untrusted", valid("untrusted", "localhost"), nil, nil)
}

// certificate signs with the new key itself if there is no issuer.
func (p *play) certificate(name string, subject, issuer *x509.Certificate, issuerKey *ecdsa.PrivateKey) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	p.must(err)
	if issuer == nil {
		issuer, issuerKey = subject, key
	}
	certificate, err := x509.CreateCertificate(rand.Reader, subject, issuer, key.Public(), issuerKey)
	p.must(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	p.must(err)
	p.file(name+".pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	p.file(name+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	return key
}
