package compat

import (
	"net"
	"os"
	"syscall"
	"testing"

	"ringcat/test/rig"
)

func TestPassingTheSocket(t *testing.T) {
	t.Parallel()
	same(t, scenarios{"-F": func(p *play) {
		accept := p.serve("tcp", loopback(p.port))
		acceptOutput := p.serve("unix", p.path("output"))
		stdout, err := p.peer(net.Dial("unix", p.path("output"))).Conn.(*net.UnixConn).File()
		p.must(err)
		defer stdout.Close()
		p.start("exec nc -Fv 127.0.0.1 $P", stdout)
		p.ends(0)

		rights := make([]byte, syscall.CmsgSpace(4))
		_, size, _, _, err := acceptOutput().Conn.(*net.UnixConn).ReadMsgUnix(make([]byte, 1), rights)
		p.must(err)
		messages, err := syscall.ParseSocketControlMessage(rights[:size])
		p.must(err)
		fds, err := syscall.ParseUnixRights(&messages[0])
		p.must(err)
		passed := os.NewFile(uintptr(fds[0]), "passed")
		defer passed.Close()
		_, err = passed.WriteString("hello")
		p.must(err)
		accept().expect("hello")
	}})
}

// asGuest runs a program as a user who exists only in namespaces of its own.
// OpenSSH reads the system's accounts, which differ from one machine to the next.
const asGuest = `exec unshare --map-root-user --mount sh -ec '
	mount --bind passwd /etc/passwd
	exec unshare --map-user=1000 --map-group=1000 "$@"' sh "$@"
`

// The recipes of the manual, with the real ssh. The server is sshd behind
// ringcat -e. Its user has no shell, so the client asks it for a connection to $P2.
func TestSSHRecipes(t *testing.T) {
	t.Parallel()
	const sshd = "/usr/sbin/sshd"
	rig.Need(t, "ssh", "ssh-keygen", sshd, "microsocks")
	rig.NeedNamespaces(t)
	through := func(serverFlags, options string) func(*play) {
		return func(p *play) {
			p.keys()
			p.file("conf", "HostKey "+p.path("id")+"\nAuthorizedKeysFile "+p.path("id.pub")+"\nStrictModes no\nUsePAM no\n")
			p.file("passwd", "guest:*:1000:1000::/:/bin/false\n")
			p.file("as-guest", asGuest)
			p.another("sh as-guest ssh-keygen -q -t ed25519 -N '' -f id").ends(0)
			p.socksProxy()
			accept := p.serve("tcp", loopback(p.port+2))
			p.listener(serverFlags + " 127.0.0.1 $P -e 'sh as-guest " + sshd + " -i -e -f conf'")
			client := p.another("sh as-guest ssh -F none -i id -p $P -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=known " +
				options + " -W 127.0.0.1:$P2 guest@127.0.0.1")
			client.input("ping\n")
			inside := accept()
			inside.expect("ping\n")
			inside.send("pong\n")
			client.printed("pong\n")
			inside.Close()
			client.endInput()
			client.ends(0)
		}
	}
	own(t, scenarios{
		"a proxy":        through("", `-o ProxyCommand="nc --until-close -x 127.0.0.1:$P1 %h %p"`),
		"ProxyUseFdpass": through("", `-o ProxyCommand="nc -F -x 127.0.0.1:$P1 %h %p" -o ProxyUseFdpass=yes`),
		"a key":          through("--key key", `-o ProxyCommand="nc --until-close --key key %h %p"`),
	})
}
