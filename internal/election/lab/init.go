//go:build linux

package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// A hostSetup tells a host's process 1 what to make of its new namespaces.
type hostSetup struct {
	EtcFolder string
	Binds     []binding // in order
	Dir       string    // the command's working directory
	Confined  bool      // the host is in a sandbox
	// LastPID is where the host's process ids begin. Scripts name files in the
	// shared directory after $$, which would else be the same on every host.
	LastPID int
}

// A binding shows Source at Target.
type binding struct{ Source, Target string }

// runHost is process 1 of a host. It reports the command's status on descriptor
// 3, and then collects orphans until the router kills it.
func runHost(encodedSetup string, command []string) error {
	syscall.CloseOnExec(3)
	report := os.NewFile(3, "status")
	signal.Notify(make(chan os.Signal, 1)) // no signal from the command may end the host

	var setup hostSetup
	err := json.Unmarshal([]byte(encodedSetup), &setup)
	if err != nil {
		return err
	}
	// The command's input is like a terminal where nobody types: it never ends.
	input, keyboard, err := commandPipe(setup.Confined)
	if err != nil {
		return err
	}
	defer keyboard.Close()

	child := again(roleCommand, append([]string{strconv.FormatBool(setup.Confined)}, command...)...)
	child.Stdin, child.Stdout, child.Stderr = input, os.Stdout, os.Stderr
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = setup.apply()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		_, err = fmt.Fprint(report, err)
		return err
	}
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if errors.Is(err, syscall.ECHILD) {
			return nil
		}
		if pid == child.Process.Pid {
			fmt.Fprint(report, shellStatus(status))
			report.Close()
		}
	}
}

func (s hostSetup) apply() error {
	err := errors.Join(mountProc("/proc"), takeIdentity(s.EtcFolder))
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

// runCommand gives up the lab's powers, and becomes the command.
func runCommand(confined string, command []string) (int, error) {
	runtime.LockOSThread() // powers belong to a thread, and exec keeps that thread's
	err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
	if err == nil && confined == strconv.FormatBool(true) {
		err = confine()
	}
	if err != nil {
		return 126, fmt.Errorf("cannot give up the lab's powers: %w", err)
	}
	return become(command)
}
