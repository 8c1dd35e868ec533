package guard

import (
	"syscall"
	"time"
)

// killAgain is the least pause between two sweeps with KILL.
const killAgain = 2 * time.Millisecond

// terminateGroup sends TERM to the command's own process group.
func (t *tree) terminateGroup() {
	t.signalGroup(syscall.SIGTERM)
	t.signalGroup(syscall.SIGCONT) // a stopped process could not act on it
}

func (t *tree) signalGroup(signal syscall.Signal) {
	if t.group != 0 { // which would mean this process's own
		_ = syscall.Kill(-t.group, signal) // it may have ended
	}
}

// killUntil sends KILL to the tree until it is gone. Once is not enough, as a
// process may fork between being listed and being killed. The pause grows
// slowly, for the sake of a process that cannot be killed.
func (t *tree) killUntil(gone func() bool) {
	for pause := killAgain; !gone(); pause = min(pause*9/8, time.Second) {
		t.kill()
		time.Sleep(pause)
	}
}
