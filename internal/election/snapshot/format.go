// Package snapshot writes and reads a node's saved state: KEY=VALUE lines that
// sh can source. Sourcing one gives the same values as Read, and runs nothing.
package snapshot

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/shlex"

	"ringcat/internal/common/text"
)

// MaxSize is the largest snapshot, in bytes.
const MaxSize = 64 << 20

// ErrTooLarge reports a snapshot past MaxSize.
var ErrTooLarge = errors.New("the snapshot is larger than the limit of 64 MiB")

// A Field is one line of a snapshot.
type Field struct{ Key, Value string }

// A Snapshot is fields with distinct keys, in the order of the file.
type Snapshot []Field

// Get finds the value of a key.
func (s Snapshot) Get(key string) (value string, found bool) {
	if i := slices.IndexFunc(s, func(f Field) bool { return f.Key == key }); i >= 0 {
		return s[i].Value, true
	}
	return "", false
}

const (
	wordBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	// Assigning one of these steers the shell, or makes it evaluate the value.
	shellVariables = " _ CDPATH COLUMNS ENV EPOCHREALTIME EPOCHSECONDS EUID FPATH FUNCNAME GROUPS HISTCMD HISTFILE HISTSIZE HOME IFS" +
		" KSHEGID KSHGID KSHUID KSH_VERSION LINENO LINES MAILCHECK MAILPATH OPTIND PATH PGRP PIPESTATUS PPID PROMPT_COMMAND" +
		" PS0 PS1 PS2 PS3 PS4 RANDOM SECONDS SHELLOPTS SRANDOM TMOUT UID USER_ID "
)

// check refuses a field that a shell or a terminal would not take as text.
func (f Field) check(seen map[string]bool) error {
	switch {
	case f.Key == "" || strings.Trim(f.Key, wordBytes) != "" || f.Key[0] <= '9':
		return fmt.Errorf("%s is not a key: use letters, digits and _, and no digit first", text.Excerpt(f.Key))
	case strings.Contains(shellVariables, " "+f.Key+" ") || strings.HasPrefix(f.Key, "BASH"):
		return fmt.Errorf("the key %s is one of the shell's own variables", f.Key)
	case seen[f.Key]:
		return fmt.Errorf("the key %s is given twice", f.Key)
	case !utf8.ValidString(f.Value):
		return fmt.Errorf("the value of %s is not UTF-8", f.Key)
	case strings.ContainsFunc(f.Value, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }):
		return fmt.Errorf("the value of %s has a line break or another control character", f.Key)
	}
	seen[f.Key] = true
	return nil
}

// Format gives the content of the file.
func (s Snapshot) Format() (string, error) {
	var out strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")
	seen := map[string]bool{}
	for _, f := range s {
		if err := f.check(seen); err != nil {
			return "", err
		}
		line := f.Key + "=" + f.Value
		if f.Value == "" || f.Key == "time" || strings.Trim(f.Value, wordBytes+".:-") != "" {
			line = f.Key + `="` + escape.Replace(f.Value) + `"`
		}
		if len(line) > text.MaxLine {
			return "", fmt.Errorf("%s: %w", f.Key, text.ErrTooLong)
		}
		out.WriteString(line + "\n")
	}
	if out.Len() > MaxSize {
		return "", ErrTooLarge
	}
	return out.String(), nil
}

// Read reads a snapshot, which an editor may have saved.
func Read(name string, r io.Reader) (s Snapshot, err error) {
	in, seen := &io.LimitedReader{R: r, N: MaxSize + 1}, map[string]bool{}
	err = text.Lines(name, in, func(line string) error {
		if line = strings.TrimLeft(line, " \t"); line == "" || line[0] == '#' {
			return nil
		}
		f, err := parse(line)
		s = append(s, f)
		if err != nil {
			return err
		}
		return f.check(seen)
	})
	switch {
	case in.N == 0:
		return nil, fmt.Errorf("%s: %w", name, ErrTooLarge)
	case err != nil:
		return nil, err
	case len(s) == 0:
		return nil, fmt.Errorf("%s: the snapshot is empty", name)
	}
	return s, nil
}

func parse(line string) (Field, error) {
	key, value, found := strings.Cut(line, "=")
	words, err := shlex.Split("=" + value)
	switch {
	case !utf8.ValidString(line):
		return Field{}, errors.New("the line is not UTF-8")
	case err != nil:
		return Field{}, errors.New("a quote is not closed, or the line ends in a backslash")
	case !found || len(words) != 1:
		return Field{}, fmt.Errorf(`want KEY="VALUE", not %s`, text.Excerpt(line))
	}
	return Field{key, words[0][1:]}, inert(value)
}

// inert refuses a value that sh would expand or run, where shlex only splits.
func inert(value string) error {
	var quote byte
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
		case c == '\\':
			if i++; quote == '"' && !strings.ContainsAny(value[i:i+1], "\\\"$`") {
				return errors.New(`write a backslash between double quotes as \\`)
			}
		case c == '$' || c == '`' || quote == 0 && strings.IndexByte(";&|<>()~", c) >= 0:
			return fmt.Errorf("sh would not take the %c as text: put a backslash before it", c)
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && (c == ' ' || c == '\t'):
			return nil // only a comment follows
		}
	}
	return nil
}
