package snapshot

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/google/shlex"

	"ringcat/internal/common/text"
)

var errEmpty = errors.New("the snapshot is empty")

// Read reads a snapshot, which an editor may have saved.
func Read(name string, r io.Reader) (Snapshot, error) {
	var s Snapshot
	keys := keySet{}
	in := &io.LimitedReader{R: r, N: MaxSize + 1}
	err := text.Lines(name, in, func(line string) error {
		line = strings.TrimLeft(line, " \t")
		if line == "" || line[0] == '#' {
			return nil
		}
		f, err := parseField(line)
		if err != nil {
			return err
		}
		s = append(s, f)
		return keys.add(f)
	})
	switch {
	case in.N == 0:
		return nil, fmt.Errorf("%s: %w", name, ErrTooLarge)
	case err != nil:
		return nil, err
	case len(s) == 0:
		return nil, fmt.Errorf("%s: %w", name, errEmpty)
	}
	return s, nil
}

func parseField(line string) (Field, error) {
	key, value, found := strings.Cut(line, "=")
	// With the = in front, an empty value is still a word, and a # starts no comment.
	words, err := shlex.Split("=" + value)
	switch {
	case !utf8.ValidString(line):
		return Field{}, errors.New("the line is not UTF-8")
	case err != nil:
		return Field{}, errors.New("a quote is not closed, or the line ends in a backslash")
	case !found || len(words) != 1:
		return Field{}, fmt.Errorf(`want KEY="VALUE", not %s`, text.Excerpt(line))
	}
	return Field{key, strings.TrimPrefix(words[0], "=")}, checkPlainText(value)
}

// checkPlainText refuses a value that sh would expand or run, where shlex only
// splits. It relies on shlex to have refused a backslash at the very end.
func checkPlainText(value string) error {
	var quote byte // the quote that is open, or 0
	for i := 0; i < len(value); i++ {
		c := value[i]
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
			// Everything between single quotes is text.
		case c == '\\':
			i++
			if quote == '"' && !strings.ContainsAny(value[i:i+1], "\\\"$`") {
				return errors.New(`write a backslash between double quotes as \\`)
			}
		case c == '$', c == '`', quote == 0 && strings.IndexByte(";&|<>()~", c) >= 0:
			return fmt.Errorf("sh would not take the %c as text: put a backslash before it", c)
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && (c == ' ' || c == '\t'):
			return nil // only a comment follows
		}
	}
	return nil
}
