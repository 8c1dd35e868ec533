package main

import (
	"math"

	"ringcat/internal/common/arg"
	"ringcat/internal/netcat/proxy"
	"ringcat/internal/netcat/sock"
)

// A flag is a row of the table from which parsing, checks, help and completion
// all come. Where a field lists flags, it has spaces between them.
type flag struct {
	name    string // "x", "long" or "x long"
	value   string // what help calls its value; a switch has none
	help    string
	set     func(string) error // nil for a switch that is only asked for with given
	choices string             // the values that completion offers
	needs   string             // the flag that must go with it
	notWith string             // the flags that cannot
}

// A section is a part of the table, and of the help.
type section struct {
	title string
	flags []flag
}

// Groups of flags.
const (
	tlsFlags = "tls ssl ssl-verify ssl-trustfile ssl-cert ssl-key ssl-servername ssl-alpn"
	// These mean nothing where whole lines are carried.
	streamFlags = "u U z d N q i C t W r e c o x F proxy send-only until-close no-shutdown progress idle-timeout " + tlsFlags
	// A keyed transfer is a stream that is received whole.
	notKeyed = "u F W t no-shutdown " + tlsFlags
)

// aliases are ncat's spellings of two flags.
var aliases = map[string]string{"allowfile": "allow-file", "denyfile": "deny-file"}

// unsupported is what nc or ncat offers under these flags, and ringcat does not.
var unsupported = map[string]string{
	"S": "TCP MD5 signatures", "V": "routing tables", "Z": "DCCP", "g": "source routing",
	"sctp": "SCTP", "vsock": "virtual machine sockets", "broker": "connection brokering", "chat": "a chat server",
	"lua-exec": "Lua scripts", "hex-dump": "a hexadecimal record", "ssl-ciphers": "OpenSSL's cipher lists",
}

func (o *options) table() []section {
	return []section{
		{"Sockets", []flag{
			{name: "4", help: "Use only IPv4", set: assign(&o.Socket.Family, sock.IPv4)},
			{name: "6", help: "Use only IPv6", set: assign(&o.Socket.Family, sock.IPv6)},
			{name: "u udp", help: "UDP, or with -U datagrams", set: on(&o.Socket.Datagrams), notWith: "until-close strict " + tlsFlags},
			{name: "U unixsock", help: "Unix socket; @NAME is abstract", set: on(&o.Unix), notWith: "p F allow allow-file deny deny-file"},
			{name: "z", help: "Only test whether the ports are open", notWith: "e c ready-fd"},
			{name: "r", help: "Take a range of ports in random order"},
			{name: "n nodns", help: "Look up no host names", set: on(&o.Socket.Numeric)},
			{name: "s source", value: "ADDRESS", help: "Local address", set: word(&o.Socket.Source)},
			{name: "p source-port", value: "PORT", help: "Local port", set: word(&o.port)},
			{name: "F", help: "Pass the connected socket over stdout, for ssh", notWith: "e c strict send-only " + tlsFlags},
			{name: "ready-fd", value: "N", help: "Write the local address to descriptor N when ready", set: number(&o.readyFD, 1, math.MaxInt32)},
			{name: "b", help: "Allow broadcasts", set: on(&o.Socket.Broadcast)},
			{name: "D", help: "Turn on socket debugging", set: on(&o.Socket.Debug)},
			{name: "I", value: "BYTES", help: "Receive buffer size", set: number(&o.Socket.ReceiveBuffer, 1, 1<<30)},
			{name: "O", value: "BYTES", help: "Send buffer size", set: number(&o.Socket.SendBuffer, 1, 1<<30)},
			{name: "M", value: "TTL", help: "Outgoing TTL", set: number(&o.Socket.TTL, 0, 255)},
			{name: "m", value: "TTL", help: "Lowest incoming TTL", set: number(&o.Socket.MinTTL, 0, 255)},
			{name: "T", value: "TOS", help: "Type of service: a number or a keyword", set: arg.Into(&o.Socket.TOS, sock.ParseTOS)},
		}},
		{"Listening", []flag{
			{name: "l listen", help: "Listen for one caller", set: count(&o.listens), notWith: "z x proxy send"},
			{name: "k keep-open", help: "Keep listening for more", set: on(&o.Keep), needs: "l"},
			{name: "max-conns", value: "N", help: "Serve at most N callers at once; the others wait", set: number(&o.MaxCallers, 1, math.MaxInt32), needs: "l"},
			{name: "allow", value: "HOSTS", help: "Hear only these hosts, networks or ranges", set: list(&o.allowed), needs: "l"},
			{name: "allow-file", value: "FILE", help: "The same, from a file", set: list(&o.allowedFiles), needs: "l"},
			{name: "allow-any", help: "Ignore those two"},
			{name: "deny", value: "HOSTS", help: "Do not hear these", set: list(&o.denied), needs: "l"},
			{name: "deny-file", value: "FILE", help: "The same, from a file", set: list(&o.deniedFiles), needs: "l"},
		}},
		{"Proxies", []flag{
			{name: "x", value: "HOST[:PORT]", help: "Connect through a proxy, by default SOCKS 5", set: word(&o.proxy), notWith: "u U s"},
			{name: "proxy", value: "HOST[:PORT]", help: "The same, by default HTTP", set: word(&o.proxy), notWith: "u U"},
			{name: "X proxy-type", value: "TYPE", help: "5 or 4 for SOCKS, or connect for HTTP", set: arg.Into(&o.protocol, proxy.ParseProtocol), choices: "5 4 connect"},
			{name: "P", value: "USER", help: "Log in, asking for the password", set: word(&o.proxyUser)},
			{name: "proxy-auth", value: "LOGIN", help: "Log in as USER:PASSWORD", set: word(&o.login)},
			{name: "proxy-dns", value: "WHO", help: "Who looks the host up: remote, local, both or none", set: arg.Into(&o.proxyDNS, parseProxyDNS), choices: proxyDNSChoices},
		}},
		{"Keys and TLS", []flag{
			{name: "key", value: "FILE", help: "Encrypt; talk only to ends with this secret; status 0 only if the receiver wrote out every byte", set: word(&o.keyFile), notWith: notKeyed},
			{name: "job", value: "NAME", help: "Talk only to ends with this NAME", set: arg.Into(&o.job, parseJob), notWith: notKeyed},
			{name: "tls", help: "TLS client that verifies the server"},
			{name: "ssl", help: "TLS client or listener that verifies nothing"},
			{name: "ssl-verify", help: "--ssl, and verify the server"},
			{name: "ssl-trustfile", value: "FILE", help: "Verify, and trust these certificates", set: arg.Into(&o.tls.TrustFile, arg.FileName)},
			{name: "ssl-cert", value: "FILE", help: "This end's certificate", set: arg.Into(&o.tls.CertFile, arg.FileName)},
			{name: "ssl-key", value: "FILE", help: "Its private key", set: arg.Into(&o.tls.KeyFile, arg.FileName), needs: "ssl-cert"},
			{name: "ssl-servername", value: "NAME", help: "Ask for this name in place of HOST", set: word(&o.tls.ServerName)},
			{name: "ssl-alpn", value: "LIST", help: "Offer these protocols", set: arg.Into(&o.tls.Protocols, parseALPN)},
		}},
		{"Ending (TIME is 2, 0.5, 500ms or 3m)", []flag{
			{name: "N", help: "Shutdown the sending side after EOF on stdin"},
			{name: "no-shutdown", help: "Do not", notWith: "N"},
			{name: "until-close", help: "-N, and end when the peer closes, stdin open or not"},
			{name: "send-only", help: "End after EOF on stdin, and print nothing", set: on(&o.Rules.SendOnly), notWith: "d until-close"},
			{name: "strict", help: "Fail after any reset, cut by -w, or unfinished input", set: on(&o.Rules.Strict)},
			{name: "q", value: "TIME", help: "-N, and wait TIME before quitting", set: arg.Into(&o.Quit, parseQuit)},
			{name: "w", value: "TIME", help: "Limit connecting, and silence once connected", set: seconds(&o.wait)},
			{name: "G wait", value: "TIME", help: "Limit only connecting", set: seconds(&o.ConnectLimit)},
			{name: "idle-timeout", value: "TIME", help: "Limit only silence", set: seconds(&o.Rules.Idle)},
			{name: "W", value: "COUNT", help: "End after COUNT reads from the network", set: number(&o.Rules.MaxReads, 1, math.MaxInt32)},
			{name: "retry", value: "TIME", help: "Keep trying to connect, or to bind a busy port", set: seconds(&o.Retry)},
			{name: "deadline", value: "TIME", help: "Limit the whole run; status 124", set: seconds(&o.deadline)},
		}},
		{"Data", []flag{
			{name: "d recv-only", help: "Do not read stdin", set: on(&o.Rules.NoInput)},
			{name: "C crlf", help: "Send LF as CRLF", set: on(&o.Rules.CRLF)},
			{name: "i delay", value: "TIME", help: "Pause between lines sent", set: seconds(&o.Rules.Interval)},
			{name: "t telnet", help: "Refuse telnet options", set: on(&o.Rules.Telnet)},
			{name: "e exec", value: "PROGRAM", help: "Give the connection to a program, without a shell", set: word(&o.exec), notWith: "c d q until-close"},
			{name: "c sh-exec", value: "COMMAND", help: "Give the connection to a shell command", set: word(&o.shell), notWith: "d q until-close"},
			{name: "o output", value: "FILE", help: "Record the traffic", set: word(&o.record)},
			{name: "append-output", help: "Add to that file"},
		}},
		{"Whole lines, with a receipt", []flag{
			{name: "lines", help: "With -l, collect lines from many callers at once", needs: "l", notWith: "route " + streamFlags},
			{name: "send", help: "Deliver one line to the first HOST PORT that takes it", notWith: "ready-fd " + streamFlags},
			{name: "route", help: "With -l, do both for a program", needs: "l", notWith: streamFlags},
			{name: "confirm", help: "Let that program give or refuse each receipt", set: on(&o.Confirm), needs: "route"},
			{name: "reuse", help: "Keep a keyed connection open for the next order", set: on(&o.Reuse), needs: "route"},
			{name: "questions", help: `Let it reply to a line that begins with "? "`, set: on(&o.Questions), needs: "route"},
			{name: "call-from", value: "HOST", help: "Deliver from HOST's address, if this machine has it", set: word(&o.CallFrom)},
		}},
		{"Reports", []flag{
			{name: "v verbose", help: "Report connections on stderr", set: on(&o.Verbose)},
			{name: "progress", help: "Report bytes and rate on stderr"},
			{name: "h", help: "List the options on stderr"},
			{name: "help", help: "List them on stdout"},
			{name: "version", help: "Print the version"},
		}},
	}
}
