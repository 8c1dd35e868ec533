// Package compat runs ringcat beside the real nc.openbsd, and with real servers.
//
// A scenario plays the peer and the shell around one netcat process, and
// asserts each step. It is played to both programs under the name nc, and then
// all that could be observed must be equal.
package compat

import (
	"bytes"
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

func TestMain(m *testing.M) {
	if os.Getenv(insideVariable) != "" {
		os.Exit(m.Run()) // the test outside has built the programs
	}
	rig.Main(m)
}

const (
	patience = 30 * time.Second       // for what must happen
	glance   = 300 * time.Millisecond // for what must not; load can only hide a fault
)

type scenarios map[string]func(*play)

// add takes in a group of scenarios, with the group's name before each of theirs.
func (all scenarios) add(group string, more scenarios) {
	for name, scenario := range more {
		all[group+": "+name] = scenario
	}
}

// same plays each scenario to both programs and compares them.
func same(t *testing.T, all scenarios) {
	rig.Need(t, "nc.openbsd")
	openbsd, _ := exec.LookPath("nc.openbsd")
	each(t, all, func(t *testing.T, scenario func(*play)) {
		var want, got string
		var both sync.WaitGroup
		both.Go(func() { t.Run("nc", func(t *testing.T) { want = perform(t, openbsd, scenario).observed() }) })
		t.Run("ringcat", func(t *testing.T) { got = perform(t, rig.Bin("ringcat"), scenario).observed() })
		both.Wait()
		if got != want && got != "" && want != "" { // one that failed or was skipped has said so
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

func each(t *testing.T, all scenarios, test func(*testing.T, func(*play))) {
	var running sync.WaitGroup
	for name, scenario := range all {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			t.Run(name, func(t *testing.T) { test(t, scenario) })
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

func perform(t *testing.T, program string, scenario func(*play)) *play {
	dir, err := os.MkdirTemp("", "nc") // t.TempDir is too long for a socket's path
	p := &play{T: t, program: filepath.Base(program), dir: dir, port: rig.Ports(t)}
	p.must(err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	p.must(os.Symlink(program, p.path("nc")))
	scenario(p)
	return p
}

// observed stops the program, and describes all that could be seen of it.
func (p *play) observed() string {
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
func (p *play) sh(script string) { p.start(script, &p.stdout) }

func (p *play) start(script string, stdout io.Writer) {
	cmd := p.command(script)
	cmd.Stdout, cmd.Stderr = stdout, &p.stderr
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

// peakMemory is the most that the process has had resident, in MiB.
func (p *play) peakMemory() int {
	status := rig.Read(p, fmt.Sprint("/proc/", p.process.Pid), "status")
	_, rest, _ := strings.Cut(status, "VmHWM:")
	var kib int
	_, err := fmt.Sscan(rest, &kib)
	p.must(err)
	return kib >> 10
}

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
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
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
	p.until(fmt.Sprintf("stdout %.80q", s), func() bool { return p.stdout.equals(s) })
}

// expand puts the ports in place of $P, $P1 and $P2.
func (p *play) expand(s string) string {
	return strings.NewReplacer("$P1", strconv.Itoa(p.port+1), "$P2", strconv.Itoa(p.port+2), "$P", strconv.Itoa(p.port)).Replace(s)
}

// said waits for s on standard error. $P stands for the port.
func (p *play) said(s string) {
	p.Helper()
	s = p.expand(s)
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
	}
	if p.status != status {
		p.fail("status %d, want %d", p.status, status)
	}
}

// endsAfter is ends(0), no sooner than least after since.
func (p *play) endsAfter(since time.Time, least time.Duration) {
	p.Helper()
	p.ends(0)
	if time.Since(since) < least {
		p.fail("it ended after %v, want at least %v", time.Since(since), least)
	}
}

func (p *play) stays() {
	p.Helper()
	p.staysFor(glance)
}

func (p *play) staysFor(d time.Duration) {
	p.Helper()
	if p.ended(d) {
		p.fail("it ended, with status %d", p.status)
	}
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

// equals is asked often, so it copies a large buffer only once the size is right.
func (b *buffer) equals(s string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.Len() == len(s) && b.b.String() == s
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
