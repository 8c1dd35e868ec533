//go:build linux

package lab

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"ringcat/internal/lab/network"
)

// A boot is one life of a host, as the router sees it. The host outlives its
// command, as a real one does, so that background jobs go on.
type boot struct {
	host     network.Host
	init     *exec.Cmd // the host's process 1
	running  bool      // the command has yet to end
	listened bool
	down     atomic.Bool // process 1 has ended, as it does when no other process is left

	// These are set before the boot is sent to the router's endings.
	status  int
	failure error // the host did not come up
}

func (b *boot) isRunning() bool { return b != nil && b.running }

func (b *boot) hasProcesses() bool { return b != nil && !b.down.Load() }

// start boots a host and starts the command there.
func (r *router) start(host network.Host) error {
	r.starts++
	setup := r.layout.setupOf(r.plan.Hosts[host])
	setup.LastPID = 300 + r.starts*29%30000 // 29 is prime to 30000
	encoded, err := json.Marshal(setup)
	if err != nil {
		return err
	}
	b := &boot{host: host, running: true, init: selfCommand(roleHost, append([]string{string(encoded)}, r.plan.Command...)...)}
	b.init.Env = r.layout.environment
	b.init.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC}

	const stdout, stderr, status = 0, 1, 2
	var ours, theirs [3]*os.File // the two ends of those pipes
	for i := range ours {
		ours[i], theirs[i], err = os.Pipe()
		if err != nil {
			return err
		}
		defer theirs[i].Close()
	}
	b.init.Stdout, b.init.Stderr = theirs[stdout], theirs[stderr]
	b.init.ExtraFiles = []*os.File{theirs[status]}
	err = network.Inside(r.namespaces[host], b.init.Start)
	if err != nil {
		return err
	}
	r.boots[host] = b
	r.emit(Event{Host: host, What: Started})
	r.readers.Go(func() {
		r.relay(ours[stdout], host, Stdout)
		b.down.Store(true) // process 1 held the pipe open
	})
	r.readers.Go(func() { r.relay(ours[stderr], host, Stderr) })
	go func() {
		b.awaitStatus(ours[status])
		r.endings <- b
	}()
	return nil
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

// relay emits each line of a host's output. A very long line is emitted in parts.
func (r *router) relay(pipe *os.File, host network.Host, what What) {
	defer pipe.Close()
	lines := bufio.NewReaderSize(pipe, 64<<10)
	for {
		line, err := lines.ReadSlice('\n')
		if len(line) > 0 {
			r.emit(Event{Host: host, What: what, Text: strings.TrimSuffix(string(line), "\n")})
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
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
