package ring

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
)

// Read reads a nodes file, whose lines are
//
//	NAME [ADDRESS[:PORT]] [priority=N] [slots=N]
func Read(file string, in io.Reader, order Order) (*Ring, error) {
	var b Builder
	err := text.Words(file, in, b.addLine)
	if err != nil {
		return nil, err
	}
	if len(b.nodes) == 0 {
		return nil, fmt.Errorf("%s: no nodes: put one host name on each line", file)
	}
	return b.Ring(order), nil
}

func (b *Builder) addLine(words []string) error {
	name, rest := words[0], words[1:]
	endpoint := ""
	if len(rest) > 0 && !strings.Contains(rest[0], "=") {
		endpoint, rest = rest[0], rest[1:]
	}
	priority, err := parseSettings(rest)
	if err != nil {
		return err
	}
	return b.add(name, endpoint, priority)
}

// parseSettings reads the KEY=VALUE words of a line. Slots mean nothing to an
// election, but are allowed so that one file can serve MPI too.
func parseSettings(words []string) (priority int, err error) {
	seen := map[string]bool{}
	for _, word := range words {
		key, value, _ := strings.Cut(word, "=")
		if seen[key] {
			return 0, fmt.Errorf("%s is given twice", key)
		}
		seen[key] = true
		switch key {
		case "priority":
			number, err := strconv.ParseInt(value, 10, 32)
			if err != nil {
				return 0, fmt.Errorf("%s: want a whole number of up to nine digits, as in priority=10", text.Excerpt(word))
			}
			priority = int(number)
		case "slots":
			if !arg.Digits(value) {
				return 0, fmt.Errorf("%s: want a number, as in slots=4", text.Excerpt(word))
			}
		default:
			return 0, fmt.Errorf("unexpected %s: want NAME [ADDRESS[:PORT]] [priority=N] [slots=N]", text.Excerpt(word))
		}
	}
	return priority, nil
}
