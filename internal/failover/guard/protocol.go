package guard

import (
	"encoding/json"
	"io"
	"os"
	"strconv"
	"time"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/files"
	"ringcat/internal/failover/lease"
)

// An order goes from the node to the guard, as JSON.
type order struct {
	Launch *launch // only in the first
	Permit lease.Permit
	Stop   urgency // empty while the command is to go on
}

type urgency string

const (
	inGoodTime urgency = "in good time" // KILL comes after the stop timeout
	atOnce     urgency = "at once"      // KILL comes after the permit's grace
)

// A launch is what to run. The command is not among the guard's own arguments,
// or whoever killed it by its words would kill the guard too.
type launch struct {
	Args        [][]byte // JSON would alter a string that is not UTF-8
	Variables   []config.Variable
	StopTimeout time.Duration
	Farewell    string
}

func (l *launch) args() (args []string) {
	for _, arg := range l.Args {
		args = append(args, string(arg))
	}
	return args
}

func (l *launch) environment() []string { return config.Environment(os.Environ(), l.Variables) }

// A report goes from the guard to the node. Each replaces the one before.
type report struct {
	Group int // the command's process id, once it has started
	Outcome
}

// An Outcome says how a command ended.
type Outcome struct {
	Cause    Cause
	Status   int    // only if it exited or was not started
	Why      string // only if it was not started
	Killed   bool   // some process outlasted TERM
	CutShort bool   // it was the permit that ran out, and not the time allowed
}

// A Cause is why a command ended.
type Cause string

// The causes.
const (
	Exited     Cause = "exited"
	NotStarted Cause = "not started"
	Asked      Cause = "asked"      // the node called Stop or Abort
	Lapsed     Cause = "lapsed"     // the permit ran out
	Signalled  Cause = "signalled"  // the guard got TERM
	GuardLost  Cause = "guard lost" // the guard was killed or stopped
)

// overdue is when a guard that is still there must be taken to be stuck. It
// leaves most of the time that package lease allows for KILL to take effect.
func overdue(permit lease.Permit) lease.Time { return permit.KillAt + permit.Grace()/5 }

// receive delivers the other side's messages, until it has gone.
func receive[T any](from io.Reader) <-chan T {
	messages := make(chan T)
	go func() {
		defer close(messages)
		decoder := json.NewDecoder(from)
		for {
			var message T
			if decoder.Decode(&message) != nil {
				return
			}
			messages <- message
		}
	}()
	return messages
}

// descriptors lays out a guard's files. All that this process inherited keep their
// numbers, for the command. Ours take the first free ones, which become arguments.
func descriptors(ours ...*os.File) (table []uintptr, args []string) {
	table = []uintptr{0, 1, 2}
	for len(ours) > 0 {
		number := len(table)
		if files.IsInherited(number) {
			table = append(table, uintptr(number))
			continue
		}
		table = append(table, ours[0].Fd())
		args = append(args, strconv.Itoa(number))
		ours = ours[1:]
	}
	return table, args
}

// inherit takes over the file that an argument names, or gives nil.
func inherit(args []string, place int) *os.File {
	if place >= len(args) {
		return nil
	}
	number, err := strconv.Atoi(args[place])
	if err != nil {
		return nil
	}
	return files.Inherited(number)
}
