package failover

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"strings"

	"ringcat/internal/failover/node"
)

// On the wire a line is "failover VERSION DIGEST JSON". The digest is of the job
// and the names of its nodes: without it, IDs could mean other nodes to a peer.
const (
	wireProtocol = "failover 1 "
	maxWireLine  = 1 << 20
)

var errOtherCluster = errors.New("it is from a node whose nodes file or --job differs")

// A wire writes and reads the lines of one node.
type wire struct {
	prefix string
	self   node.ID
	size   int
}

func newWire(job string, who membership, self node.ID) wire {
	digest := fnv.New64a()
	fmt.Fprintf(digest, "%q %q", job, who.Nodes)
	return wire{fmt.Sprintf("%s%016x ", wireProtocol, digest.Sum64()), self, len(who.Nodes)}
}

func (w wire) encode(line *node.Line) string {
	body, _ := json.Marshal(line) // it holds only numbers, bytes and booleans
	return w.prefix + string(body)
}

func (w wire) decode(text string) (*node.Line, error) {
	if !strings.HasPrefix(text, wireProtocol) || len(text) > maxWireLine {
		return nil, errors.New("it is not a line of --failover")
	}
	body, ours := strings.CutPrefix(text, w.prefix)
	if !ours {
		return nil, errOtherCluster
	}
	line := new(node.Line)
	if json.Unmarshal([]byte(body), line) != nil {
		return nil, errors.New("it is malformed")
	}
	return line, line.Check(w.self, w.size)
}
