//go:build linux

package lab

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/lab/network"
	"ringcat/internal/lab/wire"
)

// A Plan says how to run one command on some hosts.
type Plan struct {
	Hosts   []Host
	Command []string
	Steps   []Step
	// Timeout ends the run that long after its start. With 0 there is no limit.
	Timeout time.Duration
	// Patience ends the run when no host has started or ended, and no line has
	// arrived that was not seen before, for that long. With 0 there is no limit.
	Patience time.Duration
	// Linger keeps the run going for background jobs after every command has
	// ended, until nothing new has happened for that long.
	Linger  time.Duration
	Watch   bool     // record the wire
	Sandbox *Sandbox // nil to run in the caller's working directory, with the caller's rights
}

// A Step is something that the lab does to the hosts. Steps are taken in order,
// each no earlier than At.
type Step struct {
	At     time.Duration
	Action Action
	Hosts  []network.Host // for Start, Crash and AwaitListening
	Paths  []network.Path // for Block and Unblock
}

// An Action is the kind of a Step.
type Action int

// The actions.
const (
	Start          Action = iota // start the command, after killing whatever runs on the host
	Crash                        // kill every process of the host
	AwaitListening               // wait until the hosts listen or have ended, for half of Patience at most
	Block
	Unblock // a path opens when each of its Blocks has had an Unblock
)

// An Event is something that happened at a host.
type Event struct {
	Time    time.Duration
	Host    network.Host
	What    What
	Text    string       // for Stdout and Stderr: one line, without its LF; for CutOff: what was running
	Status  int          // for Ended
	Message wire.Message // for OnWire
}

// What is the kind of an Event.
type What int

// The kinds of event.
const (
	Started What = iota
	Ended
	Crashed
	CutOff // the command was still running when the run ended
	Stdout
	Stderr
	OnWire
)

// A Result is what is known when a run is over.
type Result struct {
	Events []Event // of the kinds Started, Ended, Crashed and CutOff
	Wire   wire.Record
	Files  []File // what the command wrote, in a sandbox
	// Stopped says why the lab ended the run, and is empty if every command ended by itself.
	Stopped string
	// Runaway says that the reason was one of the sandbox's limits.
	Runaway bool
	// SlowToListen says that an AwaitListening step ran out of patience.
	SlowToListen bool
}

// Last is the latest event of a host. A host that never started has none.
func (r *Result) Last(host network.Host) (last Event, started bool) {
	for _, event := range r.Events {
		if event.Host == host {
			last, started = event, true
		}
	}
	return last, started
}

// An update is what the router sends to Run: events, and then a result or a failure.
type update struct {
	Event     *Event
	Result    *Result
	Failure   string
	BadFolder bool
}

// A FolderError is a reason why a sandbox's folder cannot be copied.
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
		return nil, explainRefusal(err)
	}
	sendErr := gob.NewEncoder(input).Encode(plan)
	forget := context.AfterFunc(ctx, func() { input.Close() })
	defer forget()

	result, err := receive(output, observe)
	input.Close()
	endErr := errors.Join(sendErr, router.Wait())
	if err != nil && endErr != nil {
		return nil, fmt.Errorf("the lab's router failed: %w\n%s", endErr, strings.TrimSpace(notes.String()))
	}
	return result, err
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
