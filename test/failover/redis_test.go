package failover

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ringcat/test/rig"
)

var redisPause = flag.String("redis-pause", "0.02", "the seconds between two writes of the Redis client")

// A redisPair is the hosts of docs/redis.md, and a spare. Each has a directory of its own.
type redisPair struct {
	*cluster
	page     redisPage
	password string
	address  string
	writer   *rig.Process
	missing  int // the acknowledged writes that have been lost so far
}

// A redisPage is what the manual says to type.
type redisPage struct{ nodes, settings, start, startWitness, ready, force string }

func readRedisPage(t *testing.T) redisPage {
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(rig.Read(t, rig.Root(), "docs/redis.md"), -1)
	if len(blocks) != 6 {
		t.Fatalf("the page has %d blocks to type, and this test knows 6", len(blocks))
	}
	return redisPage{blocks[0][1], blocks[1][1], blocks[2][1], blocks[3][1], blocks[4][1], blocks[5][1]}
}

// newRedisPair follows the page, and starts a client that writes until the test ends.
func newRedisPair(t *testing.T) *redisPair {
	t.Parallel()
	rig.Need(t, "redis-server", "redis-cli", "flock", "arping", "bash")
	hosts := []string{"db1", "db2", "db3", "arbiter"}
	c := &cluster{Cluster: rig.NewCluster(t, append(hosts, "client")...), t: t, hosts: hosts, nodes: map[string]*rig.Process{}}
	r := &redisPair{cluster: c, page: readRedisPage(t)}
	rig.Check(t, os.Symlink(rig.Homework, c.path("ringrun")))
	for _, host := range hosts {
		rig.Check(t, os.Mkdir(c.path(host), 0o777))
		rig.Check(t, os.Symlink(filepath.Join(rig.Root(), "docs/recipes/redis-failover.sh"), c.path(host+"/redis-failover.sh")))
		rig.Write(t, c.path(host), "redis.conf", "enable-debug-command yes")
		r.mustType(host, r.page.nodes+r.page.settings)
	}
	r.address = r.mustType("db1", `. ./settings; printf %s "$address"`)
	r.password = r.mustType("db1", `. ./settings; printf %s "$password"`)
	r.boot("db1", "db2", "arbiter")
	r.writer = r.Start("client", "bash", filepath.Join(rig.Root(), "test/failover/testdata/redis-writer.bash"), r.address, r.password, *redisPause)
	r.awaitWrites()
	r.awaitReplica(r.other(r.primary()))
	return r
}

func (r *redisPair) typeOn(host, lines string) *rig.Process {
	return r.Start(host, "sh", "-ec", `PATH=$PWD:$PATH:/usr/sbin; cd "$0"; `+lines, host)
}

func (r *redisPair) mustType(host, lines string) string {
	r.t.Helper()
	p := r.typeOn(host, lines)
	if p.End() != 0 {
		r.t.Fatalf("failed: %v\n%v", p, r)
	}
	return p.Out()
}

func (r *redisPair) boot(hosts ...string) {
	for _, host := range hosts {
		line := r.page.start
		if host == "arbiter" {
			line = r.page.startWitness
		}
		r.nodes[host] = r.typeOn(host, "exec "+line)
	}
}

func (r *redisPair) shutDown(host string) { r.nodes[host].Stop(syscall.SIGTERM) }

// powerOff is a crash that takes the floating address with it, as a real one does.
func (r *redisPair) powerOff(host string) {
	r.Crash(host)
	r.mustType(host, "ip address flush to "+r.address)
}

func (r *redisPair) primary() string {
	r.t.Helper()
	var status *rig.Process
	r.poll("a coordinator", func() bool {
		status = r.typeOn("arbiter", "ringlead status coordinator")
		return status.End() == 0
	})
	return strings.TrimSpace(status.Out())
}

func (*redisPair) other(host string) string {
	return map[string]string{"db1": "db2", "db2": "db1"}[host]
}

func (r *redisPair) awaitReplica(host string) {
	r.t.Helper()
	r.poll("the replica on "+host, func() bool { return r.typeOn(host, r.page.ready).End() == 0 })
}

func (r *redisPair) client(request ...string) *rig.Process {
	return r.Start("client", slices.Concat([]string{"env", "REDISCLI_AUTH=" + r.password, "redis-cli", "-e", "-h", r.address}, request)...)
}

func (r *redisPair) acknowledged() []string {
	out := r.writer.Out()
	return strings.Fields(out[:strings.LastIndex(out, "\n")+1])
}

// awaitWrites waits until the client has had some more writes acknowledged.
func (r *redisPair) awaitWrites() {
	r.t.Helper()
	enough := len(r.acknowledged()) + 10
	r.poll("the client to write", func() bool { return len(r.acknowledged()) >= enough })
}

// countLost gives the number of acknowledged writes that have gone since the last count.
func (r *redisPair) countLost(event string) int {
	r.t.Helper()
	r.awaitWrites()
	acknowledged := r.acknowledged()
	reader := r.client("smembers", "written")
	if reader.End() != 0 {
		r.t.Fatalf("cannot read the writes back: %v\n%v", reader, r)
	}
	stored := map[string]bool{}
	for _, number := range strings.Fields(reader.Out()) {
		stored[number] = true
	}
	missing := len(slices.DeleteFunc(slices.Clone(acknowledged), func(number string) bool { return stored[number] }))
	lost := missing - r.missing
	r.missing = missing
	r.t.Logf("%s: %d lost, of %d acknowledged so far", event, lost, len(acknowledged))
	return lost
}

func (r *redisPair) wantLostAtMost(most int, event string) {
	r.t.Helper()
	if lost := r.countLost(event); lost > most {
		r.t.Errorf("%s lost %d acknowledged writes\n%v", event, lost, r)
	}
}

func (r *redisPair) wantPrimary(host string) {
	r.t.Helper()
	if got := r.primary(); got != host {
		r.t.Fatalf("the primary is on %s, not on %s\n%v", got, host, r)
	}
}

// inFlight is how many of the client's writes a fault may catch on their way to the replica.
const inFlight = 2

func TestRedisLosesNothingInPlannedWork(t *testing.T) {
	r := newRedisPair(t)
	first := r.primary()
	second := r.other(first)
	r.mustType(first, "ringlead move")
	r.wantLostAtMost(0, "a move")
	r.wantPrimary(second)
	r.awaitReplica(first)

	for _, host := range []string{"arbiter", first, second} {
		r.shutDown(host)
		r.awaitWrites()
		r.boot(host)
		if host == "arbiter" {
			r.primary()
		} else {
			r.awaitReplica(host)
		}
	}
	r.wantLostAtMost(0, "a rolling upgrade")
	r.wantPrimary(first)

	r.shutDown(second)
	for _, host := range r.hosts {
		rig.Write(t, r.path(host), "nodes", first, "db3", "arbiter witness")
	}
	r.boot("db3")
	r.nodes["db3"].AwaitNote("ringlead apply")
	r.mustType(first, "ringlead apply")
	r.awaitReplica("db3")
	r.mustType(first, "ringlead move")
	r.wantLostAtMost(0, "a replaced host")
	r.wantPrimary("db3")
}

func TestRedisSurvivesACrash(t *testing.T) {
	r := newRedisPair(t)
	first := r.primary()
	r.powerOff(first)
	r.wantLostAtMost(inFlight, "a crash")
	r.wantPrimary(r.other(first))

	// The host returns with old data, and is at once the only one.
	r.powerOff(r.other(first))
	r.boot(first)
	r.wantNoService(first)
	r.boot(r.other(first))
	r.wantLostAtMost(0, "a stale host")
	r.wantPrimary(r.other(first))
}

func TestRedisSurvivesAHang(t *testing.T) {
	r := newRedisPair(t)
	first := r.primary()
	// Failures count only once a check has passed.
	r.poll("the first check", func() bool {
		p := r.client("info", "commandstats")
		return p.End() == 0 && strings.Contains(p.Out(), "cmdstat_ping:")
	})
	r.client("debug", "sleep", "1000")
	r.nodes[first].AwaitNote("--check failed for the third time")
	r.wantLostAtMost(inFlight, "a hang")
	r.wantPrimary(r.other(first))
}

func TestRedisDoesNotPromoteAReplicaThatWasCutOff(t *testing.T) {
	r := newRedisPair(t)
	first := r.primary()
	second := r.other(first)
	r.Unplug(second)
	r.poll("the primary to refuse writes", func() bool {
		p := r.client("set", "greeting", "hello")
		return p.End() != 0 && strings.Contains(p.Notes(), "NOREPLICAS")
	})
	r.awaitWrites() // it goes on alone

	r.powerOff(first)
	r.Heal()
	r.wantNoService(second)
	r.boot(first)
	r.wantLostAtMost(0, "a replica that was cut off")
}

// The replica is back so soon that its data still holds the primary's promise.
func TestRedisDoesNotPromoteAReplicaThatWasStopped(t *testing.T) {
	r := newRedisPair(t)
	first := r.primary()
	second := r.other(first)
	r.shutDown(second)
	r.awaitWrites()
	if p := r.client("acl", "setuser", "default", "-psync", "-sync"); p.End() != 0 {
		t.Fatalf("cannot keep the replica from catching up: %v", p)
	}
	r.boot(second)
	r.Run(second, "ringcat", "-z", "--retry", "20", "127.0.0.1", "6380")
	r.mustType(first, "ringlead move")
	r.wantLostAtMost(0, "a move before the replica had caught up")
	r.wantPrimary(first)
}

func TestRedisIsNotWipedByAnEmptyHost(t *testing.T) {
	r := newRedisPair(t)
	first := r.primary()
	second := r.other(first)
	r.shutDown(second)
	r.awaitWrites()
	r.shutDown(first)
	rig.Check(t, os.RemoveAll(r.path(second+"/data")))
	r.boot(second)
	r.wantNoService(second)
	r.boot(first)
	r.wantLostAtMost(0, "an empty host")
	r.nodes[second].AwaitNote("the other host has newer data")

	// The operator can overrule the wait, which also shows that a loss is counted.
	r.shutDown(second)
	r.shutDown(first)
	written := len(r.acknowledged())
	rig.Check(t, os.RemoveAll(r.path(second+"/data")))
	r.boot(second)
	r.mustType(second, r.page.force)
	if lost := r.countLost("an empty host, by force"); lost != written {
		t.Errorf("%d writes were counted as lost, of %d", lost, written)
	}
}

// wantNoService wants a host that has been given the command to keep its port shut.
func (r *redisPair) wantNoService(host string) {
	r.t.Helper()
	r.nodes[host].AwaitNote("checking that this host has the newest data")
	if probe := r.Start(host, "ringcat", "-z", "--retry", "2", "127.0.0.1", "6379"); probe.End() == 0 {
		r.t.Fatalf("%s serves data that may be old\n%v", host, r)
	}
}
