package compat

import (
	"strings"
	"testing"

	"ringcat/test/rig"
)

// ncat reaches each of these servers, and so must --ssl. --tls must not.
func TestOldAndOddServers(t *testing.T) {
	t.Parallel()
	rig.Need(t, "openssl", "ncat")
	const (
		rsa   = "-newkey rsa:1024 "
		curve = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 "
		old   = "-tls1_2 -cipher @SECLEVEL=0:"
	)
	all := scenarios{}
	for name, server := range map[string]struct{ certificate, options, client string }{
		"RSA key exchange":          {rsa, old + "AES256-GCM-SHA384", ""},
		"RSA key exchange with CBC": {rsa, old + "AES256-SHA", ""},
		"CBC with SHA-256":          {curve, old + "ECDHE-ECDSA-AES128-SHA256", ""},
		"a negative serial number":  {curve + "-set_serial -5", "", ""},
		"a client certificate from an authority that was not asked for": {
			curve, "-Verify 2 -CAfile ca.pem", "--ssl-cert untrusted.pem --ssl-key untrusted.key",
		},
	} {
		all[name] = func(p *play) {
			p.another("openssl req -x509 -nodes -subj /CN=odd -addext subjectAltName=IP:127.0.0.1 -keyout odd.key -out odd.pem " + server.certificate).ends(0)
			p.opensslServer("odd", server.options)
			call := server.client + " 127.0.0.1 $P"
			peer := p.another("echo hello | ncat --ssl --no-shutdown " + call)
			peer.printed("olleh\n")
			stopGroup(peer.process, peer.exited) // the server takes one caller at a time
			p.isAnswered("nc -N --ssl " + call)
			p.another("echo hello | nc -N --tls --ssl-trustfile odd.pem " + call).ends(1)
		}
	}
	all["a client certificate of a kind that the server does not take"] = func(p *play) {
		p.opensslServer("good", "-verify 1 -client_sigalgs ed25519")
		p.isAnswered("nc -N --ssl --ssl-cert good.pem --ssl-key good.key 127.0.0.1 $P")
	}
	own(t, all)
}

// Some servers renegotiate in mid-stream, as IIS does to ask for a certificate.
func TestRenegotiation(t *testing.T) {
	t.Parallel()
	rig.Need(t, "openssl")
	own(t, scenarios{"--ssl": func(p *play) {
		p.certificates()
		server := p.another("exec openssl s_server -state -tls1_2 -accept 127.0.0.1:$P -cert good.pem -key good.key")
		handshakes := func(count int) func() bool {
			return func() bool { return strings.Count(server.stderr.String(), "write finished") == count }
		}
		p.nc("--ssl --retry 30 127.0.0.1 $P")
		p.until("the first handshake", handshakes(1))
		server.input("r\n")
		p.until("the second handshake", handshakes(2))
		p.input("ping\n")
		p.until("our line", func() bool { return strings.HasSuffix(server.stdout.String(), "ping\n") })
		server.input("pong\n")
		p.printed("pong\n")
	}})
}
