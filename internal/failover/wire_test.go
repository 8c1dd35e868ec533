package failover

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"ringcat/internal/failover/lease"
	"ringcat/internal/failover/node"
)

// heartbeat is a line from n2 to n1, behind its prefix.
const heartbeat = `{"from":{"name":"n2","address":"b:1"},"to":"n1","founders":FOUNDERS,"established":true,"last_id":3,` +
	`"me":{"id":2,"serial":22,"saves":3},"you":{"id":1,"serial":11,"saves":0},"settings":{"lease":1000000000,"ranking":7},` +
	`"raft_term":6,"silence":0,"leads":true,"age":5,"last_term":5,"stopped":4,` +
	`"raft":[{"type":8,"to":1,"from":2,"term":6,"commit":9,"context":"AQAAAAAAAAA="}]}`

func heartbeatWith(old, changed string) string {
	founders := strconv.FormatUint(stateOfVersion1().Founders, 10)
	return strings.Replace(strings.Replace(heartbeat, old, changed, 1), "FOUNDERS", founders, 1)
}

func TestALineReadsBack(t *testing.T) {
	text := wireProtocol + heartbeatWith("", "")
	line, err := decodeLine(text)
	check(t, err)
	if got := encodeLine(line); got != text {
		t.Errorf("got %s", got)
	}
}

func TestLinesThatNoPeerWritesAreRefused(t *testing.T) {
	for _, change := range [][2]string{
		{`"name":"n2"`, `"name":""`}, {`"name":"n2"`, `"name":"n1"`}, {`"name":"n2"`, `"name":"\u001b[2J"`},
		{`"b:1"`, `"b\n:1"`}, {`"from":2`, `"from":3`}, {`"type":8`, `"type":2`}, {`"term":6`, `"term":0`},
		{`"serial":22`, `"serial":0`}, {`"silence":0`, `"silence":-1`}, {`"raft":[`, `"raft":[null,`}, {`}]}`, `}]`},
		{`"stopped":4`, `"run":{"status":256}`}, {`"stopped":4`, `"petitions":[{"nodes":[{"name":"a"},{"name":"a"}]}]`},
		{`"stopped":4`, `"replies":[{"answer":{"refusal":"\u001b"}}]`},
	} {
		if _, err := decodeLine(wireProtocol + heartbeatWith(change[0], change[1])); err == nil {
			t.Errorf("a line with %s was taken", change[1])
		}
	}
	if _, err := decodeLine(`failover 1 0123 {"from":1,"serial":22}`); err != errOtherVersion {
		t.Errorf("a line of version 1 gave %v", err)
	}
}

// A loneHost fails the test if its node starts the command, since one line is no majority.
type loneHost struct{ t *testing.T }

func (loneHost) Save(*node.State) error       { return nil }
func (loneHost) Send(node.Member, *node.Line) {}
func (loneHost) Date() time.Time              { return time.Time{} }
func (loneHost) Renew(lease.Permit)           {}
func (loneHost) Drain()                       {}
func (loneHost) Stop()                        {}
func (loneHost) Announce(node.Grant)          {}
func (loneHost) Note(node.Event)              {}
func (loneHost) Answer(uint64, node.Answer)   {}

func (h loneHost) Start(uint64, lease.Permit) { h.t.Error("the command was started") }

func FuzzNoLinePanicsOrStartsTheCommand(f *testing.F) {
	f.Add(heartbeatWith("", ""))
	f.Add(heartbeatWith(`"type":8`, `"type":3,"index":11,"logTerm":6,"entries":[{"Term":6,"Index":12,"Data":"eA=="}]`))
	f.Add(heartbeatWith(`"stopped":4`, `"stopped":5,"run":{"term":5,"holder":"n3","status":3,"final":true}`))
	f.Fuzz(func(t *testing.T, body string) {
		line, err := decodeLine(wireProtocol + body)
		if err != nil {
			return
		}
		config := node.Config{Self: "n1", Nodes: threeNodes, Lease: time.Second, Random: rand.New(rand.NewPCG(1, 1))}
		n := node.New(config, stateOfVersion1(), loneHost{t}, 0)
		n.Receive(0, line)
		n.Tick(time.Second)
	})
}
