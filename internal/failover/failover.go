// Package failover runs one node of --failover against the real clock, disk and
// processes, over the lines of ringcat -l --route. Package node makes the
// decisions, package lease says why they are safe, and package guard enforces them.
package failover

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"ringcat/internal/cluster"
	"ringcat/internal/failover/clock"
	"ringcat/internal/failover/guard"
	"ringcat/internal/failover/node"
)

// A Job is one node's share in keeping a command running.
type Job struct {
	Ring *cluster.Ring // with every port filled in
	Self cluster.ID
	Name string // the value of --job
	// Identity is what ringcat compares with a peer's, under --key or --job.
	Identity string

	Lease          time.Duration
	Deadline       time.Duration // how long to wait for a majority, or 0 for ever
	Restart        bool
	Quiet, Verbose bool

	Command guard.Command // its Env lacks only what the election adds
	Reports io.Reader     // from ringcat
	Orders  io.Writer     // to ringcat
	Note    func(message string)
	Leave   <-chan struct{} // a value takes this node out
}

// Check refuses a ring that is too large.
func Check(r *cluster.Ring) error {
	if r.Size() > node.MaxNodes {
		return fmt.Errorf("%d nodes are more than the limit of %d for --failover\nhint: three or five are enough", r.Size(), node.MaxNodes)
	}
	return nil
}

// A driver joins a node to the world. It is the node's Host.
type driver struct {
	Job
	node    *node.Node
	members []cluster.ID // by node.ID
	file    *stateFile
	wire    wire
	orders  chan string

	process *guard.Process // nil unless the command is running
	ended   <-chan guard.Outcome
	failure error // why this node is leaving, if nobody asked it to

	notes
}

// Run takes part until the job is over, and returns the command's status. The
// error is node.ErrLeft if this node was asked to leave before that.
func (j Job) Run() (status int, err error) {
	if err := guard.AdoptOrphans(); err != nil {
		return 0, err
	}
	alarm, err := clock.NewAlarm()
	if err != nil {
		return 0, err
	}
	defer alarm.Close()
	d := &driver{Job: j, notes: newNotes(j.Ring.Size())}
	if err := d.open(); err != nil {
		return 0, err
	}
	defer d.file.close()
	d.loop(alarm)
	return d.result()
}

// open reads the state file and makes the node.
func (d *driver) open() error {
	everyone := func(cluster.ID) bool { return true }
	d.members = d.Ring.Where(everyone)
	slices.SortFunc(d.members, func(a, b cluster.ID) int { return cmp.Compare(d.Ring.Name(a), d.Ring.Name(b)) })
	who := membership{Name: d.Ring.Name(d.Self)}
	var ranking []node.ID
	for id, member := range d.members {
		who.Nodes = append(who.Nodes, d.Ring.Name(member))
		ranking = append(ranking, node.ID(id))
	}
	slices.SortFunc(ranking, func(a, b node.ID) int { return cmp.Compare(d.Ring.Rank[d.members[b]], d.Ring.Rank[d.members[a]]) })
	self := node.ID(slices.Index(d.members, d.Self))

	file, state, err := openState(".", who)
	if err != nil {
		return err
	}
	d.file = file
	d.wire = newWire(d.Name, who, self)
	config := node.Config{
		Self:     self,
		Ranking:  ranking,
		Lease:    d.Lease,
		Restart:  d.Restart,
		Random:   rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())),
		LastTerm: d.termOfSnapshot(),
	}
	d.node = node.New(config, state, d, clock.Now())
	return nil
}

// loop gives the node its events until it is done. Each is stamped after it has
// arrived, never before, as package lease requires.
func (d *driver) loop(alarm *clock.Alarm) {
	reports := d.connect()
	d.node.Tick(clock.Now())
	for {
		due := d.watchMajority()
		if d.node.Done() {
			return
		}
		alarm.Set(min(due, d.node.Next()))
		select {
		case <-alarm.C:
			d.node.Tick(clock.Now())
		case <-d.Leave:
			d.node.Leave(clock.Now())
		case outcome := <-d.ended:
			d.commandEnded(outcome)
		case report, open := <-reports:
			if open {
				d.take(report)
			} else {
				reports = nil
				d.giveUp(errors.New("ringcat has ended, so this node leaves"))
			}
		}
	}
}

// giveUp takes this node out for a fault, unless it is on its way out already.
func (d *driver) giveUp(why error) {
	if !d.node.Leaving() {
		d.failure = why
	}
	d.node.Leave(clock.Now())
}

func (d *driver) result() (status int, err error) {
	status, err = d.node.Result()
	switch {
	case errors.Is(err, node.ErrLeft):
		return 0, cmp.Or(d.failure, err)
	case errors.Is(err, node.ErrStateLost):
		return 0, badState("%s is new, but %s remembers an earlier one: this node has lost its state\n%s", d.file.path, d.mismatched, startAfresh)
	case errors.Is(err, node.ErrInconsistent):
		return 0, badState("%w: %s may be an old copy\n%s", err, d.file.path, startAfresh)
	}
	return status, err
}

func (d *driver) name(id node.ID) string { return d.Ring.Name(d.members[id]) }

// Save implements node.Host.
func (d *driver) Save(state *node.State) error { return d.file.save(state) }
