package failover

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"ringcat/internal/failover/lease"
	"ringcat/internal/failover/node"
)

// heartbeat is a line of version 1 from n2 to n1, behind its prefix.
const heartbeat = `{"from":1,"serial":22,"your_serial":11,"raft_term":6,"leads":true,"silence":0,"last_term":5,"holds":5,"stopped":4,` +
	`"raft":[{"type":8,"to":1,"from":2,"term":6,"commit":9,"context":"AQAAAAAAAAA="}]}`

func TestALineReadsBack(t *testing.T) {
	w := newWire("nightly", member, 0)
	line, err := w.decode(w.prefix + heartbeat)
	check(t, err)
	if got := w.encode(line); got != w.prefix+heartbeat {
		t.Errorf("got %s", got)
	}
}

func TestLinesThatNoPeerWritesAreRefused(t *testing.T) {
	w := newWire("nightly", member, 0)
	for _, change := range [][2]string{
		{`"from":1`, `"from":3`}, {`"from":1`, `"from":-1`}, {`"from":1`, `"from":0`}, {`"from":2`, `"from":3`},
		{`"to":1`, `"to":3`}, {`"type":8`, `"type":2`}, {`"term":6`, `"term":0`}, {`"serial":22`, `"serial":0`},
		{`"silence":0`, `"silence":-1`}, {`"raft":[`, `"raft":[null,`}, {`}]}`, `}]`},
		{`"stopped":4`, `"exit":{"holder":9}`}, {`"stopped":4`, `"exit":{"status":256}`},
	} {
		if _, err := w.decode(w.prefix + strings.Replace(heartbeat, change[0], change[1], 1)); err == nil {
			t.Errorf("a line with %s was taken", change[1])
		}
	}
	otherJob := newWire("weekly", membership{"n2", member.Nodes}, 1)
	if _, err := w.decode(otherJob.prefix + heartbeat); err != errOtherCluster {
		t.Errorf("a line of another job gave %v", err)
	}
}

// A loneHost fails the test if its node starts the command, since one line is no majority.
type loneHost struct{ t *testing.T }

func (loneHost) Save(*node.State) error   { return nil }
func (loneHost) Send(node.ID, *node.Line) {}
func (loneHost) Renew(lease.Permit)       {}
func (loneHost) Stop()                    {}

func (h loneHost) Start(uint64, lease.Permit) { h.t.Error("the command was started") }

func (h loneHost) Announce(holder node.ID, _ uint64) {
	if holder < 0 || int(holder) >= len(member.Nodes) {
		h.t.Errorf("announced node %d", holder)
	}
}

func FuzzNoLinePanicsOrStartsTheCommand(f *testing.F) {
	f.Add(heartbeat)
	f.Add(`{"from":1,"serial":22,"raft":[{"type":3,"to":1,"from":2,"term":1,"commit":1,"entries":[{"Term":1,"Index":1,"Data":"eA=="}]}]}`)
	f.Add(`{"from":1,"serial":22,"stopped":1,"exit":{"term":1,"holder":2,"status":3,"ago":5}}`)
	w := newWire("nightly", member, 0)
	f.Fuzz(func(t *testing.T, body string) {
		line, err := w.decode(w.prefix + body)
		if err != nil {
			return
		}
		config := node.Config{Ranking: []node.ID{2, 1, 0}, Lease: time.Second, Random: rand.New(rand.NewPCG(1, 1))}
		n := node.New(config, node.NewState(3, 0, 11), loneHost{t}, 0)
		_ = n.Receive(0, line)
		n.Tick(time.Second)
	})
}
