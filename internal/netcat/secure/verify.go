package secure

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"net"
	"os"
	"slices"
	"strings"
)

// reachLikeNcat lets a client talk to the older and odder servers that ncat
// talks to. Some of that can only be set for the whole process.
func reachLikeNcat(config *tls.Config) error {
	settings := "x509negativeserial=1,tlsmaxrsasize=16384"
	if config.VerifyConnection == nil {
		settings += ",rsa1024min=0" // anybody can forge such a key's signature
	}
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		if !strings.Contains(suite.Name, "RC4") && !strings.Contains(suite.Name, "3DES") {
			config.CipherSuites = append(config.CipherSuites, suite.ID)
		}
	}
	// Some servers choke on the long hello that a post-quantum key makes.
	config.CurvePreferences = []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384, tls.CurveP521}
	config.Renegotiation = tls.RenegotiateFreelyAsClient
	if len(config.Certificates) > 0 {
		config.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
			request.AcceptableCAs = nil // or Go withholds a certificate whose issuer the server has not named
			if request.SupportsCertificate(&config.Certificates[0]) != nil {
				return new(tls.Certificate), nil // the server may do without
			}
			return &config.Certificates[0], nil
		}
	}
	return os.Setenv("GODEBUG", settings+","+os.Getenv("GODEBUG")) // the user's own come last, and win
}

// verifyLikeNcat verifies the chain, the dates and the name, which may be the common name.
func verifyLikeNcat(chain []*x509.Certificate, name string, trusted *x509.CertPool) error {
	options := x509.VerifyOptions{DNSName: name, Roots: trusted, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	leaf := chain[0]
	if len(leaf.DNSNames) == 0 && leaf.VerifyHostname(name) != nil {
		leaf = listingCommonName(leaf)
	}
	if _, err := leaf.Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}

// listingCommonName returns a certificate as if it listed its common name among
// its names. The library then matches that name, and holds it to the name
// constraints of every authority. The signed bytes stay as they are.
func listingCommonName(certificate *x509.Certificate) *x509.Certificate {
	listing := *certificate
	name := certificate.Subject.CommonName
	address := net.ParseIP(name)
	switch {
	case address.To4() != nil:
		listing.IPAddresses = append(slices.Clone(listing.IPAddresses), address.To4())
	case address != nil:
		listing.IPAddresses = append(slices.Clone(listing.IPAddresses), address)
	case name == "", strings.HasPrefix(name, "*") && strings.Count(strings.TrimSuffix(name, "."), ".") < 2:
		return certificate // *.com is too wide
	default:
		listing.DNSNames = []string{name}
	}
	// Constraints are checked only on a certificate that has this extension.
	subjectAltName := pkix.Extension{Id: asn1.ObjectIdentifier{2, 5, 29, 17}}
	listing.Extensions = append(slices.Clone(listing.Extensions), subjectAltName)
	return &listing
}
