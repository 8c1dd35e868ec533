package elect

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/common/arg"
	"ringcat/internal/election/ring"
)

// A Field is one NAME=VALUE of a line.
type Field struct {
	name  string
	write func(names *cluster.Ring, m Message) string
	read  func(names *cluster.Ring, m *Message, value string) error
	bits  func(m Message, w Widths) int
}

// Widths say how many bits an id takes, and how many a count.
type Widths struct{ ID, Count int }

var (
	fieldFrom        = nodeField("from", func(m *Message) *cluster.ID { return &m.From })
	fieldID          = nodeField("id", func(m *Message) *cluster.ID { return &m.ID })
	fieldCoordinator = nodeField("coordinator", func(m *Message) *cluster.ID { return &m.ID })
	fieldHops        = countField("hops")
	fieldLeft        = countField("left")
	fieldList        = listField("") // only counted: package ring spells E and C
	fieldAbsent      = listField("absent")
	fieldWay         = wayField("going", "forward", "backward")
)

func nodeField(name string, in func(*Message) *cluster.ID) *Field {
	return &Field{
		name:  name,
		write: func(names *cluster.Ring, m Message) string { return names.Name(*in(&m)) },
		read: func(names *cluster.Ring, m *Message, value string) (err error) {
			*in(m), err = names.Find(value)
			return err
		},
		bits: func(_ Message, w Widths) int { return w.ID },
	}
}

func countField(name string) *Field {
	return &Field{
		name:  name,
		write: func(_ *cluster.Ring, m Message) string { return strconv.Itoa(int(m.N)) },
		read: func(names *cluster.Ring, m *Message, value string) error {
			n, err := strconv.ParseInt(value, 10, 32)
			most := 2 * names.Size()
			if err != nil || !arg.Digits(value) || n < 1 || int(n) > most {
				return fmt.Errorf("want a number from 1 to %d", most)
			}
			m.N = int32(n)
			return nil
		},
		bits: func(_ Message, w Widths) int { return w.Count },
	}
}

func listField(name string) *Field {
	return &Field{
		name:  name,
		write: func(names *cluster.Ring, m Message) string { return names.Names(m.List.IDs(), ",") },
		read: func(names *cluster.Ring, m *Message, value string) (err error) {
			m.List, err = ring.ParseList(names, value)
			return err
		},
		bits: func(m Message, w Widths) int { return m.List.Len() * w.ID },
	}
}

func wayField(name string, words ...string) *Field {
	return &Field{
		name:  name,
		write: func(_ *cluster.Ring, m Message) string { return words[m.Way] },
		read: func(_ *cluster.Ring, m *Message, value string) error {
			i := slices.Index(words, value)
			if i < 0 {
				return errors.New("want " + strings.Join(words, " or "))
			}
			m.Way = Way(i)
			return nil
		},
		bits: func(Message, Widths) int { return 1 },
	}
}
