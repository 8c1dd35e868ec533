package failover

import (
	"strings"
	"testing"

	"ringcat/test/rig"
)

// The client is on h1. It knows nothing but that host's snapshot.
func TestRedisIsKeptAliveAndFoundThroughTheSnapshot(t *testing.T) {
	t.Parallel()
	rig.Need(t, "redis-server", "redis-cli")
	server := []string{"redis-server", "--protected-mode", "no", "--appendonly", "yes", "--appendfsync", "always", "--logfile", "redis.log"}
	c := newCluster(t, 3, []string{"--lease", "3", "--restart"}, server)
	rig.Write(t, c.Dir, "nodes", "h1 priority=-1", "h2", "h3")
	c.start("h2", "h3")
	c.await("a coordinator", func() bool { return c.nodes["h2"].Out() != "" })
	c.start("h1")

	ask := func(request, want string) (server string) {
		t.Helper()
		c.await("redis to answer "+request, func() bool {
			client := c.Start("h1", "sh", "-c", `host=$(ringctl snapshot show coordinator) && echo "$host" && timeout 2 redis-cli -h "$host" `+request)
			client.End()
			var answer string
			server, answer, _ = strings.Cut(client.Out(), "\n")
			return answer == want+"\n"
		})
		return server
	}
	first := ask("set greeting hello", "OK")
	c.Crash(first)
	second := ask("get greeting", "hello")
	if second == first {
		t.Fatalf("redis answered from %s, which has crashed", first)
	}

	c.start(first)
	c.await("the return of "+first, func() bool { return c.nodes[first].Out() != "" })
	c.Unplug(second)
	if third := ask("get greeting", "hello"); third == second {
		t.Fatalf("redis answered from %s, which is unplugged", second)
	}
	// Even a client on the old host finds no second server.
	local := c.Start(second, "redis-cli", "ping")
	if local.End() == 0 {
		t.Errorf("redis is still running on %s: %v", second, local)
	}
}
