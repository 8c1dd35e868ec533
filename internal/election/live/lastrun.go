package live

import (
	"fmt"

	"ringcat/internal/election/snapshot"
)

// With --coordinator-only the followers exit as the command begins, and so reach
// the next step of a script at once. The winner comes later, or never if its
// command fails. To pass it over would be to run that step too early, and on
// another host. So a run that begins within --wait of the last needs its winner.

// checkLastWinner fails if this node has won only because the last winner is absent.
// Only the winner judges: a follower's refusal would not stop the command, and
// would have the user start it a second time.
func (r *Run) checkLastWinner() error {
	last, saved, err := snapshot.LoadWithTime(snapshot.Path("", r.Names.Name(r.Self)))
	if err != nil || !last.Has(snapshot.CoordinatorOnly) || r.start.Sub(saved.Time) > r.Env.Wait {
		return nil
	}
	name := last.Get(snapshot.Coordinator)
	winner, err := r.Names.Find(name)
	if err != nil || !r.Names.Beats(winner, r.Self) {
		return nil
	}
	return fmt.Errorf("%s won the run just before this one and has not come back, so its command may have failed or may still be running\n"+
		"hint: make steps that depend on each other one command, as in sh -c './dump && ./upload'; if %[1]s is down, start again", name)
}
