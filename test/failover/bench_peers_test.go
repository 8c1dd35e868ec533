//go:build scale

package failover

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"ringcat/test/rig"
)

// benchLease is the shortest that etcd grants with its default timers.
const benchLease = 2 * time.Second

const floatingAddress = "10.77.0.100"

// A tool keeps a command, or at least the floating address, on one of a cluster's hosts.
type tool struct {
	// start gets it going on every host.
	start func(c *cluster, command []string)
	// awaitStandby waits until the other hosts are ready to take over.
	awaitStandby func(c *cluster)
	// leave ends a host's node cleanly.
	leave func(c *cluster, host string)
	// move is the best way to hand over on purpose.
	move func(c *cluster, host string)
	// status is a command that says for certain who holds the lock.
	status string
}

func terminate(c *cluster, host string) {
	rig.Check(c.t, c.nodes[host].Process.Signal(syscall.SIGTERM))
}

// etcdctl does not pass TERM on, and lets go only when its command has ended.
func terminateGroup(c *cluster, host string) { c.nodes[host].SignalGroup(syscall.SIGTERM) }

var ringlead = tool{
	start: func(c *cluster, command []string) {
		c.line = slices.Concat([]string{rig.Homework, "--failover", "--lease", benchLease.String(), "--"}, command)
		c.start(c.hosts...)
	},
	awaitStandby: func(c *cluster) {
		c.poll("every node", func() bool {
			p, status := c.ringlead("h1", "status", "--self", "h1", "up")
			return status == 0 && len(strings.Split(p.Out(), ",")) == len(c.hosts)
		})
	},
	leave:  terminate,
	move:   func(c *cluster, host string) { c.Run(host, "ringlead", "move") },
	status: "ringlead status",
}

// etcd has a server on each host, and a client that uses it. The lock's first holder
// is put on a host whose server does not lead, which is etcd's best case in a crash.
var etcd = tool{
	start: func(c *cluster, command []string) {
		var peers []string
		for _, host := range c.hosts {
			peers = append(peers, fmt.Sprintf("%s=http://%s:2380", host, c.Address(host)))
		}
		for _, host := range c.hosts {
			peerURL := fmt.Sprintf("http://%s:2380", c.Address(host))
			c.Start(host, "etcd", "--name", host, "--initial-cluster", strings.Join(peers, ","),
				"--listen-peer-urls", peerURL, "--initial-advertise-peer-urls", peerURL,
				"--listen-client-urls", "http://127.0.0.1:2379", "--advertise-client-urls", "http://127.0.0.1:2379")
		}
		var follower string
		for _, host := range c.hosts {
			c.poll("etcd on "+host, func() bool { return c.Start(host, "etcdctl", "endpoint", "health").End() == 0 })
			if isLeader := strings.Split(c.Run(host, "etcdctl", "endpoint", "status"), ", ")[4]; isLeader == "false" {
				follower = host
			}
		}
		c.line = slices.Concat([]string{"etcdctl", "lock", "--ttl", fmt.Sprint(benchLease.Seconds()), "job", "--"}, command)
		c.start(follower)
		awaitContenders(c, 1)
		c.start(c.except(follower)...)
	},
	awaitStandby: func(c *cluster) { awaitContenders(c, len(c.hosts)) },
	leave:        terminateGroup,
	move:         terminateGroup,
	status:       "etcdctl get --prefix --sort-by CREATE --limit 1 job",
}

func awaitContenders(c *cluster, count int) {
	c.poll("the lock's contenders", func() bool {
		return len(strings.Fields(c.Run("h1", "etcdctl", "get", "--prefix", "--keys-only", "job"))) == count
	})
}

// keepalived gives a master up after three advertisements, which are timed to make
// one lease. The high priorities make the wait after a clean stop as short as it can be.
const keepalivedConfig = `global_defs {
	vrrp_version 3
}
vrrp_instance bench {
	interface eth0
	virtual_router_id 1
	nopreempt
	priority %d
	advert_int %.2f
	virtual_ipaddress {
		%s/32
	}
}`

var keepalived = tool{
	start: func(c *cluster, _ []string) {
		for place, host := range c.hosts {
			rig.Write(c.t, c.Dir, host+".conf", fmt.Sprintf(keepalivedConfig, 254-place, benchLease.Seconds()/3, floatingAddress))
		}
		c.line = []string{"sh", "-c", `own=$PWD/$(uname -n)
			exec keepalived --dont-fork --log-console --no-syslog --vrrp -f "$own.conf" -p "$own.pid" -r "$own.vrrp.pid"`}
		c.start(c.hosts...)
	},
	awaitStandby: func(c *cluster) {
		for _, host := range c.hosts {
			c.nodes[host].AwaitNote("Entering BACKUP STATE")
		}
	},
	leave: terminate,
	move:  terminate,
}
