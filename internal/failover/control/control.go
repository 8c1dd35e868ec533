// Package control is how ringlead's verbs talk to a running node: by lines of
// JSON, on a socket in the job's directory that only the node's user can open.
//
// The node speaks first, so that a request is never left with a node that is
// stopped, to be carried out long after its sender has given up.
package control

import (
	"fmt"
	"os"
	"time"

	"ringcat/internal/cluster"
)

// A Verb is what a request asks for.
type Verb string

// The verbs.
const (
	AskStatus Verb = "status"
	Move      Verb = "move"
	Apply     Verb = "apply"
)

// A Request is the one line that a client sends.
type Request struct {
	Verb Verb   `json:"verb"`
	To   string `json:"to,omitempty"` // for Move; empty for the best other node
}

// A Reply is one of the node's lines. One with nothing in it is a sign of life.
type Reply struct {
	Step    string  `json:"step,omitempty"` // something that has been done on the way
	Last    bool    `json:"last,omitempty"`
	Refusal string  `json:"refusal,omitempty"` // why the request has failed
	Status  *Status `json:"status,omitempty"`
}

const (
	// pulse is the time between a node's signs of life.
	pulse = 500 * time.Millisecond
	// patience is how long a client waits for one.
	patience = 4 * time.Second
)

// socketName is the name of a node's socket. It has the host's name in it, since
// hosts may share the directory. A socket's path must be under 104 bytes.
func socketName(node, host string) string { return fmt.Sprintf(".%.50s@%.30s.sock", node, host) }

func thisHost() string {
	name, _ := os.Hostname() // without one, the node's name has to do
	return cluster.Short(name)
}
