// Package failover tests homework4.sh --failover on pretend hosts.
package failover

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"ringcat/internal/common/proc"
	"ringcat/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// job is the command of most tests. It writes the files starts, log and overlaps.
var job = []string{"sh", filepath.Join(rig.Root(), "test", "failover", "testdata", "job.sh")}

// A cluster is hosts h1, h2 and so on, that all type the same line.
type cluster struct {
	*rig.Cluster
	t     testing.TB
	hosts []string
	line  []string
	nodes map[string]*rig.Process // the latest on each host
}

// newCluster brings the hosts up, with nothing running on them.
func newCluster(t testing.TB, size int, options, command []string) *cluster {
	t.Helper()
	rig.Need(t, "flock", "setsid")
	c := &cluster{t: t, nodes: map[string]*rig.Process{}}
	for number := 1; number <= size; number++ {
		c.hosts = append(c.hosts, fmt.Sprint("h", number))
	}
	c.Cluster = rig.NewCluster(t, c.hosts...)
	c.line = slices.Concat([]string{rig.Homework, "--failover"}, options, []string{"--"}, command)
	return c
}

// runningCluster has the job running on one of three hosts. When the test ends,
// it checks that there were never two copies.
func runningCluster(t *testing.T) (*cluster, record) {
	t.Helper()
	c := newCluster(t, 3, []string{"--lease", "3", "--stop-timeout", "0.3"}, job)
	t.Cleanup(c.wantNeverTwo)
	c.start(c.hosts...)
	first := c.awaitStart(record{})
	c.awaitAgreement(c.hosts...)
	return c, first
}

func (c *cluster) start(hosts ...string) {
	c.t.Helper()
	for _, host := range hosts {
		c.nodes[host] = c.Start(host, c.line...)
	}
}

func (c *cluster) except(hosts ...string) []string {
	return slices.DeleteFunc(slices.Clone(c.hosts), func(host string) bool { return slices.Contains(hosts, host) })
}

func (c *cluster) path(name string) string { return filepath.Join(c.Dir, name) }

// read gives a file's content, which is empty if there is no such file yet.
func (c *cluster) read(name string) string {
	content, _ := os.ReadFile(c.path(name))
	return string(content)
}

func (c *cluster) String() string {
	report := "starts:\n" + c.read("starts")
	for _, host := range c.hosts {
		if node := c.nodes[host]; node != nil {
			report += fmt.Sprintf("%s:\n%s%s", host, node.Out(), node.Notes())
		}
	}
	return report
}

func (c *cluster) await(what string, condition func() bool) {
	c.t.Helper()
	if !rig.Eventually(condition) {
		c.t.Fatalf("waited in vain for %s\n%v", what, c)
	}
}

// poll is await for a condition that starts processes.
func (c *cluster) poll(what string, condition func() bool) {
	c.t.Helper()
	c.await(what, func() bool {
		holds := condition()
		if !holds {
			time.Sleep(200 * time.Millisecond)
		}
		return holds
	})
}

// A record is a line of the job's starts or log.
type record struct {
	term int
	host string
	at   time.Time
}

func (c *cluster) records(file string) (records []record) {
	for line := range strings.Lines(c.read(file)) {
		var r record
		var seconds, nanoseconds int64
		// A line has no time if date was killed.
		fields, _ := fmt.Sscanf(line, "%d %s %d.%d", &r.term, &r.host, &seconds, &nanoseconds)
		if fields >= 2 && strings.HasSuffix(line, "\n") {
			r.at = time.Unix(seconds, nanoseconds)
			records = append(records, r)
		}
	}
	return records
}

func (c *cluster) lastStart() record {
	starts := c.records("starts")
	if len(starts) == 0 {
		return record{}
	}
	return starts[len(starts)-1]
}

// awaitStart waits for a start that is later than another, on none of some hosts.
func (c *cluster) awaitStart(after record, notOn ...string) record {
	c.t.Helper()
	var start record
	c.await(fmt.Sprintf("a start after term %d, and not on %v", after.term, notOn), func() bool {
		start = c.lastStart()
		return start.host != "" && start != after && !slices.Contains(notOn, start.host)
	})
	return start
}

// awaitAgreement waits until these hosts' snapshots name the latest start.
func (c *cluster) awaitAgreement(hosts ...string) {
	c.t.Helper()
	for _, host := range hosts {
		c.await("the snapshot of "+host, func() bool {
			start := c.lastStart()
			snapshot := c.read(host + ".snapshot")
			return strings.Contains(snapshot, fmt.Sprintf("term=%d\n", start.term)) && strings.Contains(snapshot, "coordinator="+start.host+"\n")
		})
	}
}

// awaitLog waits until the job has logged the time for this much longer.
func (c *cluster) awaitLog(length time.Duration) {
	c.t.Helper()
	end := time.Now().Add(length)
	c.await("the job's log to grow", func() bool {
		log := c.records("log")
		return len(log) > 0 && log[len(log)-1].at.After(end)
	})
}

// finish makes the job exit, and wants each of these nodes to end with its status.
func (c *cluster) finish(status int, hosts ...string) {
	c.t.Helper()
	rig.Write(c.t, c.Dir, "finish", strconv.Itoa(status))
	for _, host := range hosts {
		if got := c.nodes[host].End(); got != status {
			c.t.Errorf("%s ended with status %d, not %d\n%v", host, got, status, c)
		}
	}
	rig.Check(c.t, os.Remove(c.path("finish")))
	c.wantNoCommand()
}

// wantNoCommand wants the job's lock to be free, which shows that no descendant is left.
func (c *cluster) wantNoCommand() {
	c.t.Helper()
	if !c.lockIsFree() {
		c.t.Errorf("a process of the command is still running\n%v", c)
	}
}

func (c *cluster) lockIsFree() bool {
	lock, err := os.Open(c.path("lock"))
	rig.Check(c.t, err)
	defer lock.Close()
	return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}

// wantNeverTwo checks the first promise in two ways, and that the terms grew.
func (c *cluster) wantNeverTwo() {
	c.t.Helper()
	if len(c.records("starts")) == 0 {
		c.t.Errorf("the command has recorded no start\n%v", c)
	}
	if overlaps := c.read("overlaps"); overlaps != "" {
		c.t.Errorf("these copies started while another was alive:\n%s\n%v", overlaps, c)
	}
	if !slices.IsSortedFunc(c.records("log"), func(a, b record) int { return cmp.Compare(a.term, b.term) }) {
		c.t.Errorf("an old copy wrote to the log after a new one\n%v", c)
	}
	last := 0
	for _, start := range c.records("starts") {
		if start.term <= last {
			c.t.Errorf("term %d came after term %d\n%v", start.term, last, c)
		}
		last = start.term
	}
}

// roles are a node's own processes. The script has become ringlead, whose children are the other two.
var roles = []string{"ringlead", "ringcat", "ringguard"}

// processes finds a node's own processes, by role. Only a holder has a guard.
func (c *cluster) processes(host string) map[string]int {
	node := c.nodes[host].Process.Pid
	found := map[string]int{"ringlead": node}
	table, _ := proc.List() // a caller finds that a role is missing
	for _, p := range table {
		if p.Parent != node {
			continue
		}
		comm, _ := os.ReadFile(fmt.Sprint("/proc/", p.PID, "/comm")) // it may have ended
		if name := strings.TrimSpace(string(comm)); slices.Contains(roles, name) {
			found[name] = p.PID
		}
	}
	return found
}

// ringlead types a verb on a host, and gives the process once it has ended.
func (c *cluster) ringlead(host string, args ...string) (p *rig.Process, status int) {
	c.t.Helper()
	p = c.Start(host, append([]string{"ringlead"}, args...)...)
	return p, p.End()
}

// signal sends a signal to one of a node's processes, and returns its id.
func (c *cluster) signal(host, role string, signal syscall.Signal) int {
	c.t.Helper()
	pid, found := c.processes(host)[role]
	if !found {
		c.t.Fatalf("%s has no %s\n%v", host, role, c)
	}
	rig.Check(c.t, syscall.Kill(pid, signal))
	return pid
}
