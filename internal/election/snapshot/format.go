// Package snapshot writes and reads a node's saved state: KEY=VALUE lines that
// sh can source. Sourcing one gives the same values as Read, and runs nothing.
package snapshot

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"ringcat/internal/common/arg"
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

const (
	wordBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	// Assigning one of these steers the shell, or makes it evaluate the value.
	shellVariables = " _ CDPATH COLUMNS ENV EPOCHREALTIME EPOCHSECONDS EUID FPATH FUNCNAME GROUPS HISTCMD HISTFILE HISTSIZE HOME IFS" +
		" KSHEGID KSHGID KSHUID KSH_VERSION LINENO LINES MAILCHECK MAILPATH OPTIND PATH PGRP PIPESTATUS PPID PROMPT_COMMAND" +
		" PS0 PS1 PS2 PS3 PS4 RANDOM SECONDS SHELLOPTS SRANDOM TMOUT UID USER_ID "
)

// consistsOf reports whether s is one or more of the given bytes.
func consistsOf(s, bytes string) bool { return s != "" && strings.Trim(s, bytes) == "" }

// check refuses a field that a shell or a terminal would not take as text.
func (f Field) check() error {
	switch {
	case !consistsOf(f.Key, wordBytes) || arg.Digits(f.Key[:1]):
		return fmt.Errorf("%s is not a key: use letters, digits and _, and no digit first", text.Excerpt(f.Key))
	case strings.Contains(shellVariables, " "+f.Key+" ") || strings.HasPrefix(f.Key, "BASH"):
		return fmt.Errorf("the key %s is one of the shell's own variables", f.Key)
	case !utf8.ValidString(f.Value):
		return fmt.Errorf("the value of %s is not UTF-8", f.Key)
	case strings.ContainsFunc(f.Value, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }):
		return fmt.Errorf("the value of %s has a line break or another control character", f.Key)
	}
	return nil
}

// A keySet is the keys of the fields so far.
type keySet map[string]bool

// add refuses a field that fails its check or repeats a key.
func (keys keySet) add(f Field) error {
	if keys[f.Key] {
		return fmt.Errorf("the key %s is given twice", f.Key)
	}
	keys[f.Key] = true
	return f.check()
}

// Format gives the content of the file.
func (s Snapshot) Format() (string, error) {
	var out strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")
	keys := keySet{}
	for _, f := range s {
		if err := keys.add(f); err != nil {
			return "", err
		}
		line := f.Key + "=" + f.Value
		if f.Key == Time || !consistsOf(f.Value, wordBytes+".:-") {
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
