//go:build linux

package lab

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// An update is what the router sends to Run: events, and then a result or a failure.
type update struct {
	Event     *Event
	Result    *Result
	Failure   string
	BadFolder bool
}

// A FolderError says that a folder is too large to be copied for the hosts.
type FolderError string

func (e FolderError) Error() string { return string(e) }

// routerPowers are the capabilities that the router and each host's process 1
// keep. They hold only within the lab's own namespaces.
var routerPowers = []uintptr{
	unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_RAW, unix.CAP_SYS_RESOURCE,
	unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN, unix.CAP_MKNOD,
}

// Run follows a plan, and calls observe with each event as it happens. Ending
// ctx stops the run early. The router is process 1 of a namespace that holds all
// the hosts, and it ends when its input does, so nothing outlives the caller.
func Run(ctx context.Context, plan Plan, observe func(Event)) (*Result, error) {
	router := selfCommand(roleRun)
	router.SysProcAttr = newNamespaces(os.Geteuid(), os.Getegid(), syscall.CLONE_NEWNET|syscall.CLONE_NEWNS|syscall.CLONE_NEWPID)
	router.SysProcAttr.Setsid = true
	if os.Geteuid() != 0 {
		router.SysProcAttr.AmbientCaps = routerPowers
	}
	var notes strings.Builder
	router.Stderr = &notes
	input, err := router.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := router.StdoutPipe()
	if err != nil {
		return nil, err
	}
	err = router.Start()
	if err != nil {
		return nil, explainNamespaces(err)
	}
	sendErr := gob.NewEncoder(input).Encode(plan)
	forget := context.AfterFunc(ctx, func() { input.Close() })
	defer forget()

	result, err := receive(output, observe)
	input.Close()
	if err == nil {
		// The hosts are gone. The kernel is slow to close a packet socket, and nobody need wait for that.
		go func() { _ = router.Wait() }()
		return result, nil
	}
	endErr := errors.Join(sendErr, router.Wait())
	if endErr != nil {
		return nil, fmt.Errorf("the lab's router failed: %w\n%s", endErr, strings.TrimSpace(notes.String()))
	}
	return nil, err
}

// send writes updates up to the last. Those that come in a burst share a write.
func send(output io.Writer, updates chan update) error {
	buffer := bufio.NewWriter(output)
	encoder := gob.NewEncoder(buffer)
	for {
		u := <-updates
		err := encoder.Encode(u)
		if err == nil && len(updates) == 0 {
			err = buffer.Flush()
		}
		if err != nil || u.Event == nil {
			return err
		}
	}
}

func receive(output io.Reader, observe func(Event)) (*Result, error) {
	updates := gob.NewDecoder(output)
	for {
		var u update
		err := updates.Decode(&u)
		switch {
		case err != nil:
			return nil, err
		case u.BadFolder:
			return nil, FolderError(u.Failure)
		case u.Failure != "":
			return nil, errors.New(u.Failure)
		case u.Result != nil:
			return u.Result, nil
		case u.Event != nil:
			observe(*u.Event)
		}
	}
}
