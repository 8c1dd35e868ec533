package cluster

import (
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"

	"ringcat/internal/cluster/hostlist"
	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
)

// A HostFileError is the error of Read for a line that would be right in a host file.
type HostFileError struct{ error }

// Read reads a nodes file, whose lines are
//
//	NAME [ADDRESS[:PORT]] [priority=N] [slots=N] [witness]
//
// NAME may be a host list, and ADDRESS a list of the same length.
func Read(file string, in io.Reader, order Order) (*Ring, error) {
	return readRing(file, in, order, func(b *Builder, words []string) error {
		err := b.addLine(words)
		if err != nil && b.resemblesHostFile(words) {
			return HostFileError{err}
		}
		return err
	})
}

// readRing builds a ring from the words of each line of a file.
func readRing(file string, in io.Reader, order Order, add func(b *Builder, words []string) error) (*Ring, error) {
	var b Builder
	err := text.Words(file, in, func(words []string) error { return add(&b, joinLists(words)) })
	if err != nil {
		return nil, err
	}
	if len(b.nodes) == 0 {
		return nil, fmt.Errorf("%s: no nodes: put one host name on each line", file)
	}
	return b.Ring(order), nil
}

// joinLists removes the spaces beside commas, so that "a, b" is a list of two
// nodes and not a name with an address.
func joinLists(words []string) []string {
	line := strings.Join(words, " ")
	line = strings.ReplaceAll(line, ", ", ",")
	line = strings.ReplaceAll(line, " ,", ",")
	return strings.Fields(line)
}

func (b *Builder) addLine(words []string) error {
	names, err := hostlist.Expand(words[0])
	if err != nil {
		return err
	}
	settings := words[1:]
	endpoints := make([]string, len(names))
	if len(settings) > 0 && !strings.Contains(settings[0], "=") && settings[0] != "witness" {
		endpoints, err = hostlist.Expand(settings[0])
		if err != nil {
			return err
		}
		settings = settings[1:]
	}
	if len(endpoints) != len(names) {
		return fmt.Errorf("want an address for each name: %s has %d, but %s has %d",
			text.Excerpt(words[0]), len(names), text.Excerpt(words[1]), len(endpoints))
	}
	node, err := parseSettings(settings)
	if err != nil {
		return err
	}
	for i, name := range names {
		if err := b.add(name, endpoints[i], node); err != nil {
			return err
		}
	}
	return nil
}

// parseSettings reads the words after a line's address. Slots mean nothing to an
// election, but are allowed so that one file can serve MPI too.
func parseSettings(words []string) (node Node, err error) {
	seen := map[string]bool{}
	for _, word := range words {
		key, value, _ := strings.Cut(word, "=")
		if seen[key] {
			return node, fmt.Errorf("%s is given twice", key)
		}
		seen[key] = true
		switch key {
		case "priority":
			number, err := strconv.ParseInt(value, 10, 32)
			if err != nil {
				return node, fmt.Errorf("%s: want a whole number of up to nine digits, as in priority=10", text.Excerpt(word))
			}
			node.Priority = int(number)
		case "witness":
			if word != key {
				return node, fmt.Errorf("%s: witness takes no value", text.Excerpt(word))
			}
			node.Witness = true
		case "slots":
			if !arg.Digits(value) {
				return node, fmt.Errorf("%s: want a number, as in slots=4", text.Excerpt(word))
			}
		default:
			return node, fmt.Errorf("unexpected %s: want NAME [ADDRESS[:PORT]] [priority=N] [slots=N] [witness]", text.Excerpt(word))
		}
	}
	return node, nil
}

// Lines writes the ring out as a nodes file, with the ports that are known.
func (r *Ring) Lines() []string {
	lines := make([]string, r.Size())
	for id, node := range r.Nodes {
		line := node.Name
		if node.Port != 0 {
			line += " " + net.JoinHostPort(node.Host(), strconv.Itoa(int(node.Port)))
		}
		if node.Priority != 0 {
			line += fmt.Sprint(" priority=", node.Priority)
		}
		if node.Witness {
			line += " witness"
		}
		lines[id] = line
	}
	return lines
}
