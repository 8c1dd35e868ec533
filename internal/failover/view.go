package failover

import (
	"fmt"
	"strconv"
	"time"

	"ringcat/internal/election/snapshot"
	"ringcat/internal/failover/hook"
	"ringcat/internal/failover/node"
	"ringcat/internal/failover/queue"
)

// A view is who this node has said that the coordinator is. It says so in three
// ways: by its snapshot, by a sentence, and by --on-change.
type view struct {
	coordinator string // empty if this node knows of none
	term        uint64 // the greatest that has been shown
	saves       queue.Queue

	onChange *hook.OnChange // nil without the option
}

func (d *driver) openView() error {
	v := &d.view
	v.saves = queue.New()
	old, _ := snapshot.Load(d.snapshotPath()) // a node does without
	if term, err := strconv.ParseUint(old.Get(snapshot.Term), 10, 52); err == nil {
		v.term = term
	}
	if old.Has(snapshot.Coordinator) && !old.Has(snapshot.Status) {
		d.saveSnapshot("", v.term) // a crash or an election has left it
	}
	if d.OnChange == "" {
		return nil
	}
	onChange, err := hook.StartOnChange(d.OnChange, d.env, d.variablesOfNone(), func(err error) {
		d.Log.Event("--on-change failed: " + err.Error())
	})
	v.onChange = onChange
	return err
}

// closeView waits for the last snapshot and the last hook, as long as for a command.
func (d *driver) closeView() {
	v := &d.view
	limit := max(time.Duration(d.StopTimeout), time.Second)
	if v.onChange != nil && !v.onChange.Close(limit) {
		d.Log.Event("--on-change is still running, and this node waits no longer")
	}
	v.saves.Flush(limit)
}

// updateView follows the node's knowledge of the other nodes. Of itself, this
// node says that it leads from just before its command's start until its death.
func (d *driver) updateView() {
	if d.command != nil {
		return
	}
	if _, err := d.node.Result(); d.node.Done() && err == nil {
		d.showEnd()
		return
	}
	grant, isHeld := d.node.Holder()
	wait, isWaiting := d.node.Waiting()
	switch {
	case isHeld && grant.Holder != d.self.Name:
		d.show(grant.Holder, grant.Term)
	case d.node.Leaving(), isWaiting && wait.Reason == node.NoMajority:
		d.show("", d.view.term)
	}
}

// show says who the coordinator is, if that has changed. The name is empty for nobody.
func (d *driver) show(coordinator string, term uint64) {
	v := &d.view
	if coordinator == v.coordinator && term == v.term {
		return
	}
	if coordinator != v.coordinator && v.onChange != nil {
		v.onChange.Change(d.variables(coordinator, term))
	}
	v.coordinator = coordinator
	v.term = term
	if coordinator == d.self.Name && !d.Quiet {
		d.Log.Print(coordinator + " is the new coordinator.")
	}
	d.saveSnapshot(coordinator, term)
}

// awaitShown gives the snapshot and the sentence a small part of the lease.
func (d *driver) awaitShown() {
	limit := min(d.lease/10, time.Second)
	d.view.saves.Flush(limit)
	d.Log.sentences.Flush(limit)
}

// afterOnChange calls next in the loop, once the hooks so far have ended or have had their time.
func (d *driver) afterOnChange(next func()) {
	onChange := d.view.onChange
	if onChange == nil {
		next()
		return
	}
	go func() {
		onChange.Await(min(d.lease/2, time.Second))
		d.events <- next
	}()
}

// Announce implements node.Host.
func (d *driver) Announce(grant node.Grant) {
	if grant.Lost != "" {
		d.Log.Event(fmt.Sprintf("the command is started again on %s, because %s was lost before it had reported an end", grant.Holder, grant.Lost))
	}
	if grant.Holder != d.self.Name && !d.Quiet {
		d.Log.Print(grant.Holder + " is now the coordinator.")
	}
}

// showEnd records how the job has ended.
func (d *driver) showEnd() {
	run, found := d.node.LastRun()
	if !found {
		return
	}
	d.saveSnapshot(run.Holder, run.Term,
		snapshot.Field{Key: snapshot.Status, Value: strconv.Itoa(run.Status)},
		snapshot.Field{Key: snapshot.Ended, Value: run.Ended.UTC().Format(time.RFC3339)})
}

func (d *driver) snapshotPath() string {
	return snapshot.Path(d.SnapshotDir, d.self.Name)
}

func (d *driver) saveSnapshot(coordinator string, term uint64, more ...snapshot.Field) {
	s := append(snapshot.Snapshot{{Key: snapshot.Term, Value: strconv.FormatUint(term, 10)}}, more...)
	// The clock alone, since running uptime would take a third of a handover.
	s.Add(snapshot.Time, time.Now().Format(time.TimeOnly))
	if coordinator != "" {
		s.Add(snapshot.Coordinator, coordinator)
	}
	if d.Config.Job != "" {
		s.Add(snapshot.Job, d.Config.Job)
	}
	d.view.saves.Add(func() {
		// A snapshot that cannot be saved is no reason to disturb the command.
		if err := s.Complete(d.self.Name).Save(d.snapshotPath()); err != nil {
			d.Log.Event(err.Error())
		}
	})
}
