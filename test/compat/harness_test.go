// Package compat runs ringcat beside the real nc.openbsd, and with real servers.
//
// A scenario plays the peer and the shell around one netcat process, and
// asserts each step. It is played to both programs under the name nc, and then
// all that could be observed must be equal.
package compat

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"ringcat/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	patience = 30 * time.Second       // for what must happen
	glance   = 300 * time.Millisecond // for what must not; load can only hide a fault
)

type scenarios map[string]func(*play)

// same plays each scenario to both programs and compares them.
func same(t *testing.T, all scenarios) {
	rig.Need(t, "nc.openbsd")
	openbsd, _ := exec.LookPath("nc.openbsd")
	each(t, all, func(t *testing.T, scenario func(*play)) {
		want, got := perform(t, openbsd, scenario), perform(t, rig.Bin("ringcat"), scenario)
		if got != want {
			t.Errorf("ringcat:\n%.2000s\nnc.openbsd:\n%.2000s", got, want)
		}
	})
}

// own plays scenarios that nc cannot, to ringcat alone.
func own(t *testing.T, all scenarios) {
	each(t, all, func(t *testing.T, scenario func(*play)) { perform(t, rig.Bin("ringcat"), scenario) })
}

// slots lets more scenarios run at once than there are cores: they mostly wait.
var slots = make(chan struct{}, 12)

func each(t *testing.T, all scenarios, run func(*testing.T, func(*play))) {
	var running sync.WaitGroup
	for name, scenario := range all {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			t.Run(name, func(t *testing.T) { run(t, scenario) })
		})
	}
	running.Wait()
}

// A play is one scenario with one program.
type play struct {
	*testing.T
	program string
	dir     string // the working directory, which holds nc
	port    int    // $P; the next ones are $P1 and $P2

	process        *os.Process
	stdin          io.WriteCloser
	stdout, stderr buffer
	wire           buffer // what the peers received
	exited         chan struct{}
	status         int
}

var (
	portNumber  = regexp.MustCompile(`\b\d{5}\b`)
	serviceName = regexp.MustCompile(`(\d{5} port \[\w+/)[^\]]+`)
)

// messages is standard error, less any name that a test's port happens to have.
func (p *play) messages() string { return serviceName.ReplaceAllString(p.stderr.String(), "$1*") }

func perform(t *testing.T, program string, scenario func(*play)) (observed string) {
	dir, err := os.MkdirTemp("", "nc") // t.TempDir is too long for a socket's path
	p := &play{T: t, program: filepath.Base(program), dir: dir, port: rig.Ports(t)}
	p.must(err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	p.must(os.Symlink(program, p.path("nc")))
	scenario(p)
	state := "still running"
	if p.ended(0) {
		state = fmt.Sprint("status ", p.status)
	}
	stopGroup(p.process, p.exited) // which also collects output that is on its way
	return fmt.Sprintf("%s\nstderr %q\nwire %q\nstdout %q", state,
		portNumber.ReplaceAllString(p.messages(), "PORT"), p.wire.String(), p.stdout.String())
}

func (p *play) fail(format string, args ...any) {
	p.Helper()
	p.Fatalf("%s: %s\nstdout %.300q\nstderr %.600q", p.program, fmt.Sprintf(format, args...), p.stdout.String(), p.stderr.String())
}

func (p *play) must(err error) {
	p.Helper()
	if err != nil {
		p.fail("%v", err)
	}
}

func (p *play) path(name string) string { return filepath.Join(p.dir, name) }

func (p *play) file(name, content string) { p.must(os.WriteFile(p.path(name), []byte(content), 0o644)) }

func (p *play) command(script string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = p.dir
	cmd.Env = append(os.Environ(), "PATH="+p.dir+":"+os.Getenv("PATH"), "TMPDIR="+p.dir,
		fmt.Sprint("P=", p.port), fmt.Sprint("P1=", p.port+1), fmt.Sprint("P2=", p.port+2))
	ownGroup(cmd)
	return cmd
}

// nc starts the program. The arguments are shell words and redirections. Its
// standard input stays open until endInput.
func (p *play) nc(args string) { p.sh("exec nc " + args) }

// sh starts a script that uses nc.
func (p *play) sh(script string) {
	cmd := p.command(script)
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	var err error
	p.stdin, err = cmd.StdinPipe()
	p.must(err)
	p.must(cmd.Start())
	exited := make(chan struct{})
	p.process, p.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait()
		p.status = cmd.ProcessState.ExitCode()
		close(exited)
	}()
	p.Cleanup(func() { stopGroup(cmd.Process, exited) })
}

// another starts a second script beside this one, in the same folder and on the same ports.
func (p *play) another(script string) *play {
	other := &play{T: p.T, program: p.program, dir: p.dir, port: p.port}
	other.sh(script)
	return other
}

func (p *play) signal(s syscall.Signal) { p.must(p.process.Signal(s)) }

// keys writes two key files, key and other.
func (p *play) keys() {
	for _, name := range []string{"key", "other"} {
		p.must(os.WriteFile(p.path(name), []byte(strings.Repeat(name, 12)+"\n"), 0o600))
	}
}

// daemon starts a real server, and waits until it listens on port.
func (p *play) daemon(port int, script string) {
	cmd := p.command("exec " + script)
	p.must(cmd.Start())
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	p.Cleanup(func() { stopGroup(cmd.Process, exited) })
	p.until("a listener from "+script, func() bool {
		conn, err := net.Dial("tcp", loopback(port))
		return err == nil && conn.Close() == nil
	})
}

// listener starts nc -l and waits until it can be called.
func (p *play) listener(args string) {
	p.nc("-lvn " + args)
	p.until("a listener", func() bool {
		said := p.stderr.String()
		return strings.Contains(said, "Listening on") || strings.Contains(said, "Bound on") && strings.Contains(args, "-u")
	})
}

func (p *play) until(what string, condition func() bool) {
	p.Helper()
	if !rig.Eventually(condition) {
		p.fail("waited in vain for %s", what)
	}
}

func (p *play) input(s string) {
	_, err := io.WriteString(p.stdin, s)
	p.must(err)
}

func (p *play) endInput() { p.stdin.Close() }

// printed waits until all of standard output is s.
func (p *play) printed(s string) {
	p.Helper()
	p.until(fmt.Sprintf("stdout %.80q", s), func() bool { return p.stdout.String() == s })
}

// said waits for s on standard error. $P stands for the port.
func (p *play) said(s string) {
	p.Helper()
	s = strings.NewReplacer("$P1", strconv.Itoa(p.port+1), "$P2", strconv.Itoa(p.port+2), "$P", strconv.Itoa(p.port)).Replace(s)
	p.until(fmt.Sprintf("stderr %q", s), func() bool { return strings.Contains(p.messages(), s) })
}

func (p *play) ended(within time.Duration) bool {
	select {
	case <-p.exited:
	case <-time.After(within):
	}
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *play) ends(status int) {
	p.Helper()
	if !p.ended(patience) {
		p.fail("it did not end")
	} else if p.status != status {
		p.fail("status %d, want %d", p.status, status)
	}
}

// endsAfter is ends(0), no sooner than least after since.
func (p *play) endsAfter(since time.Time, least time.Duration) {
	p.Helper()
	if p.ends(0); time.Since(since) < least {
		p.fail("it ended after %v, want at least %v", time.Since(since), least)
	}
}

func (p *play) stays() { p.Helper(); p.staysFor(glance) }

func (p *play) staysFor(d time.Duration) {
	p.Helper()
	if p.ended(d) {
		p.fail("it ended, with status %d", p.status)
	}
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

// A transport is a kind of socket, and how nc's arguments name it.
type transport struct{ network, operands string }

var (
	tcp       = transport{"tcp", "127.0.0.1 $P"}
	tcp6      = transport{"tcp6", "::1 $P"}
	udp       = transport{"udp", "-u 127.0.0.1 $P"}
	unixConn  = transport{"unix", "-U socket"}
	unixDgram = transport{"unixgram", "-u -U socket"}
)

func (p *play) address(over transport) string {
	switch over {
	case unixConn, unixDgram:
		return p.path("socket")
	case tcp6:
		return fmt.Sprint("[::1]:", p.port)
	}
	return loopback(p.port)
}

// serve listens, and returns the way to accept each call.
func (p *play) serve(network, address string) (accept func() *peer) {
	l, err := net.Listen(network, address)
	p.must(err)
	p.Cleanup(func() { l.Close() })
	return func() *peer {
		p.Helper()
		timer := time.AfterFunc(patience, func() { l.Close() })
		defer timer.Stop()
		return p.peer(l.Accept())
	}
}

// client starts nc as a client, and returns its server.
func (p *play) client(over transport, args string) *peer {
	p.Helper()
	if over == udp || over == unixDgram {
		server := p.bound(over)
		p.nc(over.operands + " " + args)
		return server
	}
	accept := p.serve(over.network, p.address(over))
	p.nc(over.operands + " " + args)
	return accept()
}

func (p *play) bound(over transport) *peer {
	conn, err := net.ListenPacket(over.network, p.address(over))
	p.must(err)
	return p.peer(&replier{Conn: conn.(net.Conn)}, nil)
}

// server starts nc as a listener, and returns its first caller.
func (p *play) server(over transport, args string) *peer {
	p.listener(over.operands + " " + args)
	return p.call(over)
}

func (p *play) call(over transport) *peer {
	var dialer net.Dialer
	if over == unixDgram {
		dialer.LocalAddr = &net.UnixAddr{Name: p.path("caller"), Net: over.network}
	}
	return p.peer(dialer.Dial(over.network, p.address(over)))
}

// A replier writes to whoever it last heard from.
type replier struct {
	net.Conn
	last net.Addr
}

func (r *replier) Read(b []byte) (int, error) {
	n, from, err := r.Conn.(net.PacketConn).ReadFrom(b)
	if err == nil {
		r.last = from
	}
	return n, err
}

func (r *replier) Write(b []byte) (int, error) { return r.Conn.(net.PacketConn).WriteTo(b, r.last) }

// A peer is the other end of nc's socket.
type peer struct {
	net.Conn
	p *play
}

func (p *play) peer(conn net.Conn, err error) *peer {
	p.Helper()
	p.must(err)
	p.Cleanup(func() { conn.Close() })
	return &peer{conn, p}
}

func (c *peer) send(s string) {
	c.p.Helper()
	_ = c.SetWriteDeadline(time.Now().Add(patience))
	_, err := c.Write([]byte(s))
	c.p.must(err)
}

// expect reads exactly s from a stream.
func (c *peer) expect(s string) {
	c.p.Helper()
	_ = c.SetReadDeadline(time.Now().Add(patience))
	got := make([]byte, len(s))
	n, err := io.ReadFull(c, got)
	if _, _ = c.p.wire.Write(got); string(got[:n]) != s {
		c.p.fail("the peer got %d bytes, %.80q (%v), want %d, %.80q", n, got[:n], err, len(s), s)
	}
}

// datagram reads one, which must be s.
func (c *peer) datagram(s string) {
	c.p.Helper()
	if got, err := c.read(patience); got != s || err != nil {
		c.p.fail("the peer got %d bytes, %.80q (%v), want %d, %.80q", len(got), got, err, len(s), s)
	}
}

func (c *peer) read(within time.Duration) (string, error) {
	_ = c.SetReadDeadline(time.Now().Add(within))
	got := make([]byte, 1<<17)
	n, err := c.Read(got)
	got = got[:max(n, 0)]
	_, _ = c.p.wire.Write(got)
	return string(got), err
}

func (c *peer) expectEOF() {
	c.p.Helper()
	if got, err := c.read(patience); err != io.EOF {
		c.p.fail("the peer got %.80q (%v), want the end", got, err)
	}
}

// silent wants neither bytes nor the end.
func (c *peer) silent() {
	c.p.Helper()
	if got, err := c.read(glance); !errors.Is(err, os.ErrDeadlineExceeded) {
		c.p.fail("the peer got %.80q (%v), want nothing", got, err)
	}
}

func (c *peer) halfClose() { c.p.must(c.Conn.(interface{ CloseWrite() error }).CloseWrite()) }

func (c *peer) reset() {
	c.p.must(c.Conn.(*net.TCPConn).SetLinger(0))
	c.Close()
}

// greet proves that bytes flow both ways.
func (c *peer) greet() *peer {
	c.p.Helper()
	before := c.p.stdout.String()
	c.p.input("ping\n")
	c.send("pong\n")
	c.expect("ping\n")
	c.p.printed(before + "pong\n")
	return c
}

type buffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.Write(p)
}

func (b *buffer) reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.b.Reset()
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.String()
}

// noise is size bytes of every value, the same on each call.
func noise(size int) string {
	b := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return string(b)
}

func ownGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// stopGroup ends a script that is still running, with all that it started.
func stopGroup(leader *os.Process, exited chan struct{}) {
	select {
	case <-exited:
	default:
		_ = syscall.Kill(-leader.Pid, syscall.SIGKILL)
		<-exited
	}
}
