//go:build linux

package grade

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ringcat/internal/common/text"
)

// replayCommand is a line for a shell that grades one check of a folder again, and shows its runs.
func replayCommand(command []string, check, folder string) string {
	if strings.HasPrefix(folder, "-") {
		folder = "./" + folder
	}
	words := slices.Concat(command, []string{"--only", check, "-v", folder})
	for i, word := range words {
		words[i] = quote(word)
	}
	return strings.Join(words, " ")
}

var needsNoQuotes = regexp.MustCompile(`^[\w./:,+-]+$`)

// quote makes any text one printable word of a shell's.
func quote(word string) string {
	if needsNoQuotes.MatchString(word) {
		return word
	}
	if text.Printable(word) == word {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	var spelled strings.Builder
	for _, b := range []byte(word) {
		if needsNoQuotes.Match([]byte{b}) {
			spelled.WriteByte(b)
		} else {
			fmt.Fprintf(&spelled, `\%03o`, b)
		}
	}
	return "$'" + spelled.String() + "'"
}
