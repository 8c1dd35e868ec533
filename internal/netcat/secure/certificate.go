package secure

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"time"

	"ringcat/internal/common/text"
)

func readPEM(path string) ([]byte, error) { return readText(path, 16<<20, "16 MiB") }

// readText reads a file or a pipe, less a byte order mark.
func readText(path string, limit int, limitInWords string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(text.Decode(file), int64(limit)+1))
	if len(content) > limit {
		return nil, fmt.Errorf("%q is longer than the limit of %s", path, limitInWords)
	}
	return content, err
}

func loadCertificate(certFile, keyFile string) (tls.Certificate, error) {
	certPEM, err := readPEM(certFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	keyPEM := certPEM
	if keyFile != "" {
		keyPEM, err = readPEM(keyFile)
		if err != nil {
			return tls.Certificate{}, err
		}
	}
	certificate, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return certificate, fmt.Errorf("cannot use the certificate %q and its key: %w", certFile, err)
	}
	return certificate, nil
}

func loadTrusted(path string) (*x509.CertPool, error) {
	content, err := readPEM(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if pool.AppendCertsFromPEM(content) {
		return pool, nil
	}
	if first, _ := pem.Decode(content); first != nil && first.Type == "CERTIFICATE" {
		_, err := x509.ParseCertificate(first.Bytes)
		return nil, fmt.Errorf("cannot use the certificate in %q: %w", path, err)
	}
	return nil, fmt.Errorf("%q holds no certificate in PEM form", path)
}

// temporaryCertificate is self-signed, for localhost, and lasts a year, as ncat's.
func temporaryCertificate() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "localhost"},
		DNSNames:  []string{"localhost"},
		NotBefore: time.Now().Add(-time.Hour),
		NotAfter:  time.Now().AddDate(1, 0, 0),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{certificate}, PrivateKey: key}, err
}
