package ring

import (
	"iter"
	"slices"

	"ringcat/internal/cluster"
)

// A List is the distinct nodes that a line has collected. Its content never
// changes, and the zero value is empty.
type List struct {
	ids      []cluster.ID
	winner   cluster.ID
	shuffled bool // not in file order, which only a foreign script can cause
	lent     bool // a longer list already uses the spare capacity of ids
}

// Join is l with id appended. id must not be in l. Lists share storage, so a
// whole trip round the ring costs O(n).
func Join(t *cluster.Topology, l *List, id cluster.ID) *List {
	ids := l.ids
	if l.lent {
		ids = slices.Clip(ids)
	}
	l.lent = true
	joined := &List{ids: append(ids, id), winner: id}
	if len(ids) > 0 {
		joined.shuffled = l.shuffled || id < ids[len(ids)-1]
		if t.Beats(l.winner, id) {
			joined.winner = l.winner
		}
	}
	return joined
}

// ListOf makes a list of distinct nodes.
func ListOf(t *cluster.Topology, ids []cluster.ID) *List {
	l := &List{}
	for _, id := range ids {
		l = Join(t, l, id)
	}
	return l
}

// IDs are the nodes in the order they joined. The caller must not change them.
func (l *List) IDs() []cluster.ID { return slices.Clip(l.ids) }

// Len is the number of nodes.
func (l *List) Len() int { return len(l.ids) }

// Has reports whether id has joined.
func (l *List) Has(id cluster.ID) bool { return l.index(id) >= 0 }

func (l *List) index(id cluster.ID) int {
	if l.shuffled {
		return slices.Index(l.ids, id)
	}
	if i, found := slices.BinarySearch(l.ids, id); found {
		return i
	}
	return -1
}

// Initiator is the first node of the list, or Nobody.
func (l *List) Initiator() cluster.ID {
	if l.Len() == 0 {
		return cluster.Nobody
	}
	return l.ids[0]
}

// Winner is the coordinator that the list elects, or Nobody.
func (l *List) Winner() cluster.ID {
	if l.Len() == 0 {
		return cluster.Nobody
	}
	return l.winner
}

// Absent lists the nodes that are not in l.
func Absent(t *cluster.Topology, l *List) []cluster.ID {
	if l.Len() == t.Size() {
		return nil
	}
	return t.Where(func(id cluster.ID) bool { return !l.Has(id) })
}

// A Letter says what a line is for.
type Letter byte

// E collects the candidates; C announces the result.
const (
	E Letter = 'E'
	C Letter = 'C'
)

// A Line is a message of the ring.
type Line struct {
	Letter Letter
	*List
}

// StartRequest is "E []". Whoever joins it becomes an initiator.
func StartRequest() Line { return Line{E, &List{}} }

// Patient reports whether a target of the line is retried until the sender is
// settled. A start request is only sent after that, and gets one attempt each.
func (l Line) Patient() bool { return l.Len() > 0 }

// Targets are the nodes that self offers a line to, in order, until one takes
// it. A C line must name self.
func Targets(t *cluster.Topology, line Line, self cluster.ID) iter.Seq[cluster.ID] {
	return func(yield func(cluster.ID) bool) {
		switch {
		case line.Len() == 0:
			for id := range self {
				if !yield(id) {
					return
				}
			}
			yield(self)
			return
		case line.Letter == E:
			// No wrapping past the end of the file: a first node that started
			// late would swallow the line on its way back to the initiator.
			for id := self + 1; int(id) < t.Size(); id++ {
				if !line.Has(id) && !yield(id) {
					return
				}
			}
		default:
			for _, id := range line.ids[line.index(self)+1:] {
				if !yield(id) {
					return
				}
			}
		}
		yield(line.Initiator())
	}
}

// TargetAfter is the target that follows a failed one, or Nobody. The one
// after Nobody is the first.
func TargetAfter(t *cluster.Topology, line Line, self, failed cluster.ID) cluster.ID {
	previous := cluster.Nobody
	for id := range Targets(t, line, self) {
		if previous == failed {
			return id
		}
		previous = id
	}
	return cluster.Nobody
}

// A Stage is what a node is waiting for.
type Stage string

// An initiator passes through all three stages; other nodes skip the second.
const (
	AwaitE      Stage = "E"
	AwaitReturn Stage = "returned"
	AwaitC      Stage = "C"
)

// Wants reports whether a line moves self on from this stage.
func (s Stage) Wants(line Line, self cluster.ID) bool {
	switch s {
	case AwaitE:
		return line.Letter == E && !line.Has(self)
	case AwaitReturn:
		return line.Letter == E && line.Initiator() == self
	default:
		return line.Letter == C && line.Has(self)
	}
}

// Awaited describes what the stage waits for.
func (s Stage) Awaited() string {
	switch s {
	case AwaitE:
		return "an E line"
	case AwaitReturn:
		return "the return of its E line"
	default:
		return "the C line"
	}
}
