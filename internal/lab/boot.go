//go:build linux

package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"ringcat/internal/lab/network"
)

// A boot is one life of a host, as the router sees it. The host outlives its
// command, as a real one does, so that background jobs go on.
type boot struct {
	host     network.Host
	init     *exec.Cmd // the host's process 1
	orders   *os.File  // its input
	outputs  []*output
	running  bool // the command has yet to end
	listened bool
	hangs    int           // how many have begun and not ended
	matched  atomic.Bool   // it has printed what the plan waits for
	down     chan struct{} // closed when no process is left, and all output is read

	// These are set before the boot is sent to the router's endings.
	status  int
	failure error // the host did not come up
}

func (b *boot) isRunning() bool { return b != nil && b.running }

func (b *boot) hasProcesses() bool {
	if b == nil {
		return false
	}
	select {
	case <-b.down:
		return false
	default:
		return true
	}
}

// signal sends a signal to every process of the host.
func (b *boot) signal(s syscall.Signal) {
	if b != nil {
		_, _ = b.orders.Write([]byte{byte(s)}) // it may have none left
	}
}

// plainTerminal asks programs for no colours and no pager, although stdout is a terminal.
var plainTerminal = []string{"TERM=dumb", "PAGER=cat", "GIT_PAGER=cat"}

// start boots a host and starts the command there.
func (r *router) start(host network.Host) error {
	r.starts++
	setup := r.layout.setupOf(r.plan.Hosts[host])
	setup.LastPID = 300 + r.starts*29%30000 // 29 is prime to 30000
	encoded, err := json.Marshal(setup)
	if err != nil {
		return err
	}
	b := &boot{host: host, running: true, down: make(chan struct{})}
	b.init = selfCommand(roleHost, append([]string{string(encoded)}, r.plan.Command...)...)
	b.init.Env = slices.Concat(r.layout.environment, variables(r.plan.Hosts, host), plainTerminal)
	b.init.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC}

	theirInput, orders, inputErr := os.Pipe()
	stdout, theirStdout, stdoutErr := openTerminal()
	stderr, theirStderr, stderrErr := os.Pipe()
	status, theirStatus, statusErr := os.Pipe()
	for _, theirs := range []*os.File{theirInput, theirStdout, theirStderr, theirStatus} {
		defer theirs.Close()
	}
	err = errors.Join(inputErr, stdoutErr, stderrErr, statusErr)
	if err != nil {
		return err
	}
	b.orders = orders
	b.init.Stdin, b.init.Stdout, b.init.Stderr, b.init.ExtraFiles = theirInput, theirStdout, theirStderr, []*os.File{theirStatus}
	b.outputs = []*output{newOutput(stdout, r.printer(b, Stdout)), newOutput(stderr, r.printer(b, Stderr))}

	r.boots[host] = b
	r.speakers[host].Store(b)
	r.emit(Event{Host: host, What: Started})
	err = network.Inside(r.network.Namespaces[host], b.init.Start)
	if err != nil {
		return explainLimit(err)
	}
	go func() {
		var readers sync.WaitGroup
		for _, o := range b.outputs {
			readers.Go(o.follow)
		}
		readers.Wait() // process 1 holds both open
		close(b.down)
		r.wake()
	}()
	go func() {
		b.awaitStatus(status)
		b.catchUp()
		r.endings <- b
	}()
	return nil
}

// printer is what takes the lines of one of a boot's streams.
func (r *router) printer(b *boot, stream What) func(line string, unended bool) {
	return func(line string, unended bool) {
		r.emit(Event{Host: b.host, What: stream, Text: line, Unended: unended})
		if r.until != nil && !b.matched.Load() && r.until.MatchString(strings.TrimSuffix(line, "\r")) {
			b.matched.Store(true)
			r.wake()
		}
	}
}

// catchUp takes the lines that the host has printed so far.
func (b *boot) catchUp() {
	if b == nil {
		return
	}
	for _, o := range b.outputs {
		o.catchUp()
	}
}

// awaitStatus reads what process 1 says when the command ends: a status, or why there is none.
func (b *boot) awaitStatus(pipe *os.File) {
	defer pipe.Close()
	said, _ := io.ReadAll(pipe)
	if len(said) == 0 { // process 1 was killed, and the command with it
		b.status = 128 + int(syscall.SIGKILL)
		return
	}
	status, err := strconv.Atoi(string(said))
	if err != nil {
		b.failure = errors.New("a host did not come up: " + string(said))
	}
	b.status = status
}

// inUse matches a line of /proc/net/sockstat for a protocol that has sockets.
var inUse = regexp.MustCompile(`(?m)^(TCP6?|UDP6?): inuse [1-9]`)

// hasListened reports whether the host has been seen with a TCP listener or a UDP socket.
func (b *boot) hasListened() bool {
	if b.listened {
		return true
	}
	read := func(table string) string {
		content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", b.init.Process.Pid, table)) // a kernel may lack IPv6
		return string(content)
	}
	// The counts are read first, because the kernel is slow to list sockets.
	for _, match := range inUse.FindAllStringSubmatch(read("sockstat")+read("sockstat6"), -1) {
		const listener = "0:0000 0A " // no peer, and the state LISTEN
		protocol := strings.ToLower(match[1])
		if strings.HasPrefix(protocol, "udp") || strings.Contains(read(protocol), listener) {
			b.listened = true
		}
	}
	return b.listened
}
