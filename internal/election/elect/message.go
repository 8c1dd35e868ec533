package elect

import (
	"errors"

	"ringcat/internal/cluster"
	"ringcat/internal/election/ring"
)

// A Message is one line, typed. Its Kind says which fields count.
type Message struct {
	Kind *Kind
	List *ring.List
	From cluster.ID // Nobody for an E or C off the wire, which names no sender
	ID   cluster.ID
	N    int32
	Way  Way
}

// A Way is a direction of travel round the ring.
type Way uint8

// Forward is towards the next line of the nodes file.
const (
	Forward Way = iota
	Backward
)

func (w Way) reverse() Way { return 1 - w }

func (w Way) from(c *cluster.Topology, id cluster.ID) cluster.ID {
	if w == Forward {
		return c.Next(id)
	}
	return c.Previous(id)
}

// A Kind is a type of message. Each algorithm declares its own.
type Kind struct {
	Word   string
	Fields []*Field // on the wire, after the sender
	// SendAfterDecision keeps an unsent message when its sender decides.
	SendAfterDecision bool
	// RetryIfRefused keeps trying even a peer that listened earlier and has stopped.
	RetryIfRefused bool
	// ReceiptOptional counts a message as delivered if the peer takes the call
	// and then neither confirms nor resets it.
	ReceiptOptional bool
	// Check refuses a message that no node of this run would send to self.
	Check func(env *Env, self cluster.ID, m Message) error
}

// Arrived reports whether an attempt that ended so counts as a delivery.
func (k *Kind) Arrived(o Outcome) bool {
	return o == Delivered || o == Unconfirmed && k.ReceiptOptional
}

// Bits is the payload of a message: what its fields need, without its kind or sender.
func (m Message) Bits(w Widths) int {
	total := 0
	for _, field := range m.Kind.Fields {
		total += field.bits(m, w)
	}
	return total
}

func fromNeighbour(env *Env, self cluster.ID, m Message) error {
	if m.Way.from(&env.Topology, m.From) != self {
		return errors.New("its sender is not the neighbour on that side; do all nodes have the same nodes file?")
	}
	return nil
}
