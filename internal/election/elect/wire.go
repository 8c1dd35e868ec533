package elect

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
	"ringcat/internal/election/ring"
)

// A Wire turns one run's messages into lines and back. Apart from the ring's E
// and C, a line is "PROTOCOL WORD from=NAME" and then its kind's fields.
type Wire struct {
	Names     *ring.Ring
	Algorithm *Algorithm
	Mode      *Mode
}

// Encode writes a message as a line.
func (w Wire) Encode(m Message) string {
	if m.IsLine() {
		return w.Names.Format(m.Line())
	}
	words := []string{w.Algorithm.Name, m.Kind.Word}
	if slices.Contains(w.Mode.Kinds, m.Kind) {
		words[0] = w.Mode.Name
	}
	for _, field := range append([]*Field{fieldFrom}, m.Kind.Fields...) {
		words = append(words, field.name+"="+field.write(w.Names, m))
	}
	return strings.Join(words, " ")
}

// Decode reads a line that arrived at self, and refuses any that no node of
// this run would have sent there.
func (w Wire) Decode(env *Env, self ring.ID, line string) (Message, error) {
	parsed, err := w.Names.Parse(line)
	if err == ring.ErrMalformed {
		return w.decodeWords(env, self, firstWords(line))
	}
	if err == nil && !slices.Contains(w.Algorithm.Kinds, KindE) {
		err = mismatch("algorithm", &Ring.Protocol, &w.Algorithm.Protocol)
	}
	return lineMessage(parsed, ring.Nobody), err
}

// firstWords splits off more words than any message has, and no more.
func firstWords(line string) []string {
	const most = 8
	var words []string
	for word := range strings.FieldsSeq(line) {
		words = append(words, word)
		if len(words) == most {
			break
		}
	}
	return words
}

func (w Wire) decodeWords(env *Env, self ring.ID, words []string) (Message, error) {
	kind, err := w.kind(words)
	if err != nil {
		return Message{}, err
	}
	m := Message{Kind: kind}
	fields := append([]*Field{fieldFrom}, kind.Fields...)
	if len(words) != 2+len(fields) {
		return m, fmt.Errorf("%s takes %s", kind.Word, usage(fields))
	}
	for i, field := range fields {
		value, named := strings.CutPrefix(words[2+i], field.name+"=")
		if !named {
			return m, fmt.Errorf("%s takes %s", kind.Word, usage(fields))
		}
		if err := field.read(w.Names, &m, value); err != nil {
			return m, fmt.Errorf("%s: %w", field.name, err)
		}
	}
	if kind.Check != nil {
		err = kind.Check(env, self, m)
	}
	return m, err
}

// kind reads the first two words: the name of an algorithm or mode, and one of its kinds.
func (w Wire) kind(words []string) (*Kind, error) {
	unknown := fmt.Errorf("not a line of the %s algorithm", w.Algorithm.Name)
	if len(words) < 2 {
		return nil, unknown
	}
	if algorithm, err := Find(Algorithms, words[0]); err == nil {
		return kindOf(&algorithm.Protocol, words[1], "algorithm", &w.Algorithm.Protocol)
	}
	if mode, err := Find(Modes, words[0]); err == nil {
		return kindOf(&mode.Protocol, words[1], "snapshot", &w.Mode.Protocol)
	}
	return nil, unknown
}

func kindOf(theirs *Protocol, word, option string, ours *Protocol) (*Kind, error) {
	for _, kind := range slices.Concat(theirs.Kinds, theirs.Repairs) {
		if kind.Word != word || (Message{Kind: kind}).IsLine() {
			continue
		}
		if theirs != ours {
			return nil, mismatch(option, theirs, ours)
		}
		return kind, nil
	}
	return nil, fmt.Errorf("%s has no message %s", theirs.Name, text.Excerpt(word))
}

func mismatch(option string, theirs, ours *Protocol) error {
	return fmt.Errorf("likely a mismatch of options: its sender has --%s %s, and this node %s", option, theirs.Name, ours.Name)
}

func usage(fields []*Field) string {
	var words []string
	for _, field := range fields {
		words = append(words, field.name+"=...")
	}
	return strings.Join(words, " ")
}

// A Field is one NAME=VALUE of a line.
type Field struct {
	name  string
	write func(names *ring.Ring, m Message) string
	read  func(names *ring.Ring, m *Message, value string) error
	bits  func(m Message, idBits int) int
}

var (
	fieldFrom        = nodeField("from", func(m *Message) *ring.ID { return &m.From })
	fieldID          = nodeField("id", func(m *Message) *ring.ID { return &m.ID })
	fieldCoordinator = nodeField("coordinator", func(m *Message) *ring.ID { return &m.ID })
	fieldHops        = countField("hops")
	fieldLeft        = countField("left")
	fieldList        = listField("") // only counted: package ring spells E and C
	fieldAbsent      = listField("absent")
	fieldWay         = wayField("going", "forward", "backward")
)

func nodeField(name string, in func(*Message) *ring.ID) *Field {
	return &Field{name,
		func(names *ring.Ring, m Message) string { return names.Name(*in(&m)) },
		func(names *ring.Ring, m *Message, value string) (err error) {
			*in(m), err = names.Find(value)
			return err
		},
		func(_ Message, idBits int) int { return idBits },
	}
}

func countField(name string) *Field {
	return &Field{name,
		func(_ *ring.Ring, m Message) string { return strconv.Itoa(int(m.N)) },
		func(names *ring.Ring, m *Message, value string) error {
			n, err := strconv.ParseInt(value, 10, 32)
			most := 2 * names.Size()
			if err != nil || !arg.Digits(value) || n < 1 || int(n) > most {
				return fmt.Errorf("want a number from 1 to %d", most)
			}
			m.N = int32(n)
			return nil
		},
		func(_ Message, idBits int) int { return idBits },
	}
}

func listField(name string) *Field {
	return &Field{name,
		func(names *ring.Ring, m Message) string { return names.Names(m.List.IDs(), ",") },
		func(names *ring.Ring, m *Message, value string) (err error) {
			m.List, err = names.ParseList(value)
			return err
		},
		func(m Message, idBits int) int { return m.List.Len() * idBits },
	}
}

func wayField(name string, words ...string) *Field {
	return &Field{name,
		func(_ *ring.Ring, m Message) string { return words[m.Way] },
		func(_ *ring.Ring, m *Message, value string) error {
			i := slices.Index(words, value)
			if i < 0 {
				return errors.New("want " + strings.Join(words, " or "))
			}
			m.Way = Way(i)
			return nil
		},
		func(Message, int) int { return 1 },
	}
}
