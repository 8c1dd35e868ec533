package main

import (
	"strings"

	"ringcat/internal/common/arg"
)

func synopsis(name string) string {
	return strings.ReplaceAll(`usage: NAME [OPTIONS] HOST PORT...     connect; PORT may be a name or LOW-HIGH
       NAME -l [OPTIONS] [HOST] PORT   listen
       NAME -U [-l] [OPTIONS] PATH     the same on a Unix socket
       NAME -h                         list the options
`, "NAME", name)
}

// help must name no other netcat: scripts grep it to learn which one they have.
func help(name string) string {
	return "OpenBSD netcat (Debian patchlevel 1.219-1) is what ringcat " + arg.Version + " follows.\n" + synopsis(name) + `
Sockets
	-4, -6		Use only IPv4, or only IPv6
	-u		UDP, or with -U datagrams
	-U		Unix socket; @NAME is abstract
	-l		Listen for one caller
	-k		With -l, keep listening for more
	-z		Only test whether the ports are open
	-r		Take a range of ports in random order
	-n		Look up no host names
	-s ADDRESS	Local address
	-p PORT		Local port
	-x HOST[:PORT]	Connect through a proxy
	-X 5|4|connect	The proxy's protocol: SOCKS 5, SOCKS 4 or HTTP
	-P USER		The proxy user; see also --proxy-auth USER:PASSWORD
	--proxy-dns WHO	Who looks the host up: remote, local, both or none
	-F		Pass the connected socket over stdout, for ssh
	--allow HOSTS	Hear only these hosts, networks or ranges; see also
			--allow-file FILE and --allow-any
	--deny HOSTS	Do not hear these; see also --deny-file FILE
	--max-conns N	Serve at most N callers at once; the others wait
	--ready-fd N	Write the local address to descriptor N when ready
	-b, -D		Allow broadcasts; turn on socket debugging
	-I, -O BYTES	Receive and send buffer sizes
	-M, -m TTL	Outgoing TTL; lowest incoming TTL
	-T TOS		Type of service: a number or a keyword

Keys and TLS
	--key FILE	Encrypt; talk only to ends with this secret; status 0
			only if the receiver wrote out every byte
	--job NAME	Talk only to ends with this NAME
	--tls		TLS client that verifies the server
	--ssl		TLS client or listener that verifies nothing; see also
			--ssl-verify, --ssl-trustfile FILE, --ssl-cert FILE,
			--ssl-key FILE, --ssl-servername NAME, --ssl-alpn LIST

Ending (TIME is 2, 0.5, 500ms or 3m)
	-N		Shutdown the sending side after EOF on stdin
	--until-close	-N, and end when the peer closes even if stdin is open
	--send-only	End after EOF on stdin; fail if some was not delivered
	--strict	Fail after a reset, a cut by -w, or with input unsent
	-q TIME		-N, and wait TIME before quitting
	-w TIME		Limit connecting, and silence once connected
	-G TIME		Limit connecting only
	-W COUNT	End after COUNT reads from the network
	--retry TIME	Keep trying to connect, or to bind a busy port
	--deadline TIME	Limit the whole run; status 124

Data
	-d		Do not read stdin
	-C		Send LF as CRLF
	-i TIME		Pause between lines sent
	-t		Refuse telnet options
	-e PROGRAM	Give the connection to a program, without a shell
	-c COMMAND	Give the connection to a shell command
	-o FILE		Record the traffic; see also --append-output
	--progress	Report bytes and rate on stderr
	-v		Report connections on stderr

Whole lines, with a receipt
	-l --lines	Collect lines from many callers at once
	--send		Deliver one line to the first HOST PORT pair that takes it
	-l --route	Both at once, for a program
	--confirm	With --route, let the program give or refuse each receipt
	--questions	With --route, a line that begins with "? " gets a reply
	--call-from HOST
			Deliver from HOST's address, if this machine has it

Status: 0 connected, 1 failed, 124 deadline. More in ringcat(1).
`
}
