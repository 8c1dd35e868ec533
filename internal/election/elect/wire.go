package elect

import (
	"fmt"
	"slices"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/common/text"
	"ringcat/internal/election/ring"
)

// A Wire turns one run's messages into lines and back. Apart from the ring's E
// and C, a line is "PROTOCOL WORD from=NAME" and then its kind's fields.
type Wire struct {
	Names     *cluster.Ring
	Algorithm *Algorithm
	Mode      *Mode
}

// Encode writes a message as a line.
func (w Wire) Encode(m Message) string {
	if m.IsLine() {
		return ring.Format(w.Names, m.Line())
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
func (w Wire) Decode(env *Env, self cluster.ID, line string) (Message, error) {
	m, err := w.parse(line)
	if err == nil && m.Kind.Check != nil {
		err = m.Kind.Check(env, self, m)
	}
	return m, err
}

// DecodeNote reads the line of a Note, and reports whether self can have left it.
func (w Wire) DecodeNote(self cluster.ID, line string) (note Message, ok bool) {
	note, err := w.parse(line)
	switch {
	case err != nil:
		return note, false
	case note.IsLine():
		return note, note.List.Has(self) == (note.Kind == KindC)
	default:
		return note, note.Kind == bullyClaim
	}
}

func (w Wire) parse(line string) (Message, error) {
	parsed, err := ring.Parse(w.Names, line)
	if err == ring.ErrMalformed {
		return w.parseWords(firstWords(line))
	}
	if err == nil && !slices.Contains(w.Algorithm.Kinds, KindE) {
		err = mismatch("algorithm", &Ring.Protocol, &w.Algorithm.Protocol)
	}
	return lineMessage(parsed, cluster.Nobody), err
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

func (w Wire) parseWords(words []string) (Message, error) {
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
	return m, nil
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
