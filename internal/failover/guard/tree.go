package guard

import "time"

// killAgain is the least pause between two sweeps with KILL.
const killAgain = 2 * time.Millisecond

// killUntil sends KILL to the tree until it is gone. Once is not enough, as a
// process may fork between being listed and being killed. The pause grows
// slowly, for the sake of a process that cannot be killed.
func (t *tree) killUntil(gone func() bool) {
	for pause := killAgain; !gone(); pause = min(pause*9/8, time.Second) {
		t.kill()
		time.Sleep(pause)
	}
}
