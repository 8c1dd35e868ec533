// Package failover runs one node of --failover against the real clock, disk and
// processes, over the lines of ringcat -l --route. Package node makes the
// decisions, package lease says why they are safe, and package guard enforces them.
package failover

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
	"time"

	"ringcat/internal/cluster"
	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/route"
	"ringcat/internal/failover/clock"
	"ringcat/internal/failover/control"
	"ringcat/internal/failover/guard"
	"ringcat/internal/failover/node"
)

// A Job is one node's share in keeping a command running.
type Job struct {
	*config.Config
	Args    []string         // the command; a witness may have none
	Log     *Log             // the caller must flush it
	Signals <-chan os.Signal // each takes this node out
}

// A driver joins a node to the world. It is the node's Host. Only loop's
// goroutine uses it, and nothing there waits for a pipe or a hook.
type driver struct {
	Job
	self  cluster.Node
	lease time.Duration
	env   []string // for the command and the hooks
	node  *node.Node
	file  *stateFile

	// events brings work from other goroutines.
	events chan func()

	network network
	command *command // nil unless this node holds a grant that it has started
	view    view
	notes   notes

	requests    map[uint64]request // by id
	lastRequest uint64

	failure     error // why this node is leaving
	signalledAt time.Time
}

// Run takes part until the job is over. The error is nil only if the command
// succeeded, and it is cli.Interrupted if a signal took this node out before the end.
func (j Job) Run() error {
	d := &driver{Job: j, lease: time.Duration(j.Lease), env: j.CommandEnvironment(), events: make(chan func())}
	d.requests = map[uint64]request{}
	d.notes.failures = map[string]route.Failure{}
	members, err := d.readMembers()
	if err != nil {
		return err
	}
	// A node that cannot run the command stays out, and leaves the job to the others.
	if !d.self.Witness {
		if err := guard.CanRun(j.Args[0]); err != nil {
			return err
		}
	}

	file, state, err := openState(d.StateDir(), d.self.Name, members)
	if err != nil {
		return err
	}
	d.file = file
	defer file.close()
	server, err := d.listenForVerbs()
	if err != nil {
		return err
	}
	if server != nil {
		defer server.Close()
	}
	if err := d.openView(); err != nil {
		return err
	}
	defer d.closeView()
	if err := guard.AdoptOrphans(); err != nil {
		return err
	}
	alarm, err := clock.NewAlarm()
	if err != nil {
		return err
	}
	defer alarm.Close()
	if err := d.openNetwork(members); err != nil {
		return err
	}
	defer d.closeNetwork()

	d.node = node.New(d.nodeConfig(members), state, d, clock.Now())
	if server != nil {
		server.Serve(d.handle)
	}
	d.loop(alarm)
	return d.result()
}

func (d *driver) readMembers() ([]node.Member, error) {
	r, err := d.Endpoints()
	if err != nil {
		return nil, err
	}
	if err := d.awaitSelf(); err != nil {
		return nil, err
	}
	if len(d.Args) == 0 && !d.self.Witness {
		return nil, cli.Usagef("--failover needs a command, after --\nhint: only a witness needs none")
	}
	return membersOf(r)
}

// listenForVerbs gives nil if the folder cannot hold a socket. The job can do without.
func (d *driver) listenForVerbs() (*control.Server, error) {
	server, err := control.Listen(d.SnapshotDir, d.self.Name)
	if errors.Is(err, control.ErrInUse) {
		return nil, cli.Usagef("%s is already running in this directory\nhint: give each job a directory of its own", d.self.Name)
	}
	if err != nil {
		d.inform("ringlead status, move and apply will not work here: " + err.Error())
		return nil, nil
	}
	return server, nil
}

func (d *driver) nodeConfig(members []node.Member) node.Config {
	command := d.CommandDigest
	if d.AnyCommand || d.self.Witness {
		command = "" // any peer's will do
	}
	return node.Config{
		Self:     d.self.Name,
		Nodes:    members,
		Job:      d.Config.Job,
		Command:  command,
		Lease:    d.lease,
		Every:    time.Duration(d.Every),
		Restart:  d.Restart,
		Random:   rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())),
		LastTerm: d.view.term,
	}
}

// loop gives the node its events until it is done. Each is stamped after it has
// arrived, never before, as package lease requires.
func (d *driver) loop(alarm *clock.Alarm) {
	d.node.Tick(clock.Now())
	for {
		due := d.explainWait()
		d.updateView()
		if d.node.Done() {
			return
		}
		d.admitCallers()
		alarm.Set(min(due, d.node.Next()))
		select {
		case <-alarm.C:
			d.node.Tick(clock.Now())
		case signal := <-d.Signals:
			d.leaveFor(signal.(syscall.Signal))
		case event, open := <-d.network.Events:
			if open {
				d.take(event)
			} else {
				d.routerEnded()
			}
		case event := <-d.events:
			event()
		}
	}
}

// leaveFor begins a planned stop. A second Ctrl-C cuts it short, unless it comes
// so soon that it may be the first again. A second TERM never does.
func (d *driver) leaveFor(signal syscall.Signal) {
	switch {
	case d.signalledAt.IsZero():
		d.signalledAt = time.Now()
		d.leave(cli.Interrupted{Signal: signal})
	case signal == syscall.SIGINT && time.Since(d.signalledAt) > time.Second:
		d.node.Abandon(clock.Now())
	}
}

// leave takes this node out. The first reason is the one that counts.
func (d *driver) leave(why error) {
	if !d.node.Leaving() {
		d.failure = why
	}
	d.node.Leave(clock.Now())
}

func (d *driver) result() error {
	status, err := d.node.Result()
	switch {
	case errors.Is(err, node.ErrLeft):
		return cmp.Or(d.failure, err)
	case errors.Is(err, node.ErrRemoved):
		return cli.Usagef("%w\n%s", err, readmit)
	case errors.Is(err, node.ErrStateLost), errors.Is(err, node.ErrInconsistent):
		return cli.Usagef("%s: %w\n%s", d.file.path, err, readmit)
	case err != nil:
		return cli.Exit{Status: cmp.Or(status, 1), Err: err}
	case status != 0:
		run, _ := d.node.LastRun()
		return cli.Exit{Status: status, Err: fmt.Errorf("on %s the command %s", run.Holder, describeStatus(status))}
	}
	return nil
}

// Save implements node.Host.
func (d *driver) Save(state *node.State) error { return d.file.save(state) }

// Date implements node.Host.
func (*driver) Date() time.Time { return time.Now() }
