//go:build linux

package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"ringcat/internal/common/cli"
	"ringcat/internal/common/command"
	"ringcat/internal/common/files"
)

// A hostSetup tells a host's process 1 what to make of its new namespaces.
type hostSetup struct {
	EtcFolder string
	Binds     []binding // in order
	Dir       string    // the command's working directory
	Limits    *limits   // nil outside a sandbox
	// LastPID is where the host's process ids begin. Scripts name files in the
	// shared directory after $$, which would else be the same on every host.
	LastPID int
}

// A binding shows Source at Target.
type binding struct{ Source, Target string }

// runHost is process 1 of a host. It reports the command's status on descriptor
// 3, and collects orphans until none can come or the router kills it. Each byte
// of its input is a signal to send to all the host's processes.
func runHost(encodedSetup string, words []string) error {
	report := files.Inherited(3)
	if os.Getpid() != 1 || report == nil {
		return errors.New("only the lab may start a host")
	}
	// These signals are caught so that "kill 1" ends nothing.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	runtime.LockOSThread() // a child has the powers of the thread that starts it

	attributes, err := prepareHost(encodedSetup)
	if err != nil {
		_, err = fmt.Fprint(report, err)
		return err
	}
	var child int
	err = command.Start(words, func(path string, args []string) (err error) {
		child, err = syscall.ForkExec(path, args, attributes)
		return err
	})
	if failure, failed := errors.AsType[cli.Exit](err); failed {
		fmt.Fprintln(os.Stderr, failure)
		_, err = fmt.Fprint(report, failure.Status)
		return err
	}
	go relaySignals(os.Stdin)
	for {
		var ending syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &ending, 0, nil)
		if errors.Is(err, syscall.ECHILD) {
			return nil
		}
		if pid == child {
			fmt.Fprint(report, command.Status(ending))
			report.Close()
		}
	}
}

func relaySignals(orders io.Reader) {
	const everyOtherProcess = -1 // of this host, which are all that process 1 can see
	for {
		var number [1]byte
		_, err := orders.Read(number[:])
		if err != nil {
			return
		}
		_ = syscall.Kill(everyOtherProcess, syscall.Signal(number[0])) // there may be none
	}
}

// prepareHost sets the host up, and tells how to start the command without the lab's powers.
func prepareHost(encodedSetup string) (*syscall.ProcAttr, error) {
	var setup hostSetup
	err := json.Unmarshal([]byte(encodedSetup), &setup)
	if err != nil {
		return nil, err
	}
	// The command's input is like a terminal where nobody types: it never ends.
	var input [2]int
	err = errors.Join(setup.apply(), syscall.Pipe2(input[:], syscall.O_CLOEXEC))
	if err != nil {
		return nil, err
	}
	attributes := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{uintptr(input[0]), 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true}}
	err = unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
	if setup.Limits != nil {
		return attributes, errors.Join(err, setup.Limits.confine(attributes))
	}
	// Outside a sandbox, any user may manage the host's network, as by ip address add.
	attributes.Sys.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN, unix.CAP_NET_RAW}
	return attributes, err
}

func (s hostSetup) apply() error {
	err := errors.Join(mountProc("/proc"), takeIdentity(s.EtcFolder), s.allowPing())
	for _, b := range s.Binds {
		err = errors.Join(err, bind(b.Source, b.Target))
	}
	if err != nil {
		return err
	}
	// Some kernels lack this file. Their hosts work, with ids that begin alike.
	_ = os.WriteFile("/proc/sys/kernel/ns_last_pid", []byte(strconv.Itoa(s.LastPID)), 0)
	return os.Chdir(s.Dir)
}

// allowPing lets the command's group send echo requests, since ping gains no powers here.
func (s hostSetup) allowPing() error {
	group := os.Getegid()
	if s.Limits != nil {
		_, group = sandboxUser()
	}
	return os.WriteFile("/proc/sys/net/ipv4/ping_group_range", fmt.Append(nil, group, group), 0)
}
