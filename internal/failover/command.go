package failover

import (
	"fmt"
	"strconv"

	"ringcat/internal/cluster"
	"ringcat/internal/cluster/config"
	"ringcat/internal/failover/clock"
	"ringcat/internal/failover/guard"
	"ringcat/internal/failover/lease"
	"ringcat/internal/failover/node"
)

// Start implements node.Host.
func (d *driver) Start(term uint64, permit lease.Permit) {
	up := map[cluster.ID]bool{}
	for _, id := range d.node.Up() {
		up[d.members[id]] = true
	}
	variables := config.Outcome(d.Ring, d.Self, d.Self, d.Ring.Where(func(id cluster.ID) bool { return up[id] }))
	variables = append(variables, config.Variable{Name: "RING_TERM", Value: strconv.FormatUint(term, 10)})
	command := d.Command
	command.Env = config.Environment(command.Env, variables)

	d.narrate(fmt.Sprintf("starting the command, in term %d", term))
	process, err := guard.Start(command, permit)
	if err != nil {
		d.failure = err
		neverStarted := make(chan guard.Outcome, 1)
		neverStarted <- guard.Outcome{}
		d.ended = neverStarted
		return
	}
	d.process = process
	d.ended = process.Ended
}

// Renew implements node.Host.
func (d *driver) Renew(permit lease.Permit) {
	if d.process != nil {
		d.process.Renew(permit)
	}
}

// Stop implements node.Host.
func (d *driver) Stop() {
	if d.process != nil {
		d.process.Stop()
	}
}

func (d *driver) commandEnded(outcome guard.Outcome) {
	if d.process != nil {
		d.process.Close()
	}
	d.process = nil
	d.ended = nil
	if d.failure != nil {
		d.node.Leave(clock.Now())
	}
	if outcome.Exited {
		d.noteExit(outcome.Status)
		d.node.Exited(clock.Now(), outcome.Status)
		return
	}
	d.noteStop(outcome)
	d.node.Stopped(clock.Now())
}

// Announce implements node.Host.
func (d *driver) Announce(holder node.ID, term uint64) {
	// A snapshot that cannot be saved is no reason to disturb the command.
	if err := d.saveSnapshot(holder, term); err != nil {
		d.Note(err.Error())
	}
	if d.Quiet {
		return
	}
	if d.members[holder] == d.Self {
		fmt.Fprintln(d.Command.Stdout, d.name(holder), "is the new coordinator.")
	} else {
		fmt.Fprintln(d.Command.Stdout, d.name(holder), "is now the coordinator.")
	}
}
