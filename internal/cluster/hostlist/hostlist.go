// Package hostlist expands the short form in which Slurm and pdsh write a list
// of hosts: node[01-16,20],login. It does not judge the names that come out.
package hostlist

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
)

// The limits of a list of hosts.
const (
	MaxHosts = 10000
	MaxName  = 253 // bytes
)

// ErrTooMany reports a list past MaxHosts.
var ErrTooMany = errors.New("more than the limit of 10,000 nodes")

// A pattern is one item of a list. Its names have a number of each bracket
// between their texts, so r[1-2]n[1-4] has the texts "r", "n" and "".
type pattern struct {
	texts    []string
	brackets []bracket
}

// A bracket is the ranges between [ and ].
type bracket []numberRange

// A numberRange is 20 or 01-16. Its numbers are as wide as the first one is written.
type numberRange struct {
	first, last uint64
	width       int
}

// Expand lists the names in order, with the last bracket changing fastest.
// It counts and measures them first, so a list past a limit costs nothing.
func Expand(list string) ([]string, error) {
	if !strings.ContainsAny(list, "[],") {
		return []string{list}, nil
	}
	patterns, err := parseList(list)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", text.Excerpt(list), err)
	}
	var names []string
	for _, p := range patterns {
		names = append(names, p.names()...)
	}
	return names, nil
}

func parseList(list string) ([]pattern, error) {
	var patterns []pattern
	count := 0
	for list != "" {
		var item string
		item, list = cutItem(list)
		if item == "" {
			continue // Slurm allows a spare comma too
		}
		p, err := parsePattern(item)
		if err != nil {
			return nil, err
		}
		count += p.count()
		if count > MaxHosts {
			return nil, ErrTooMany
		}
		if p.longestName() > MaxName {
			return nil, fmt.Errorf("a name is longer than the limit of %d bytes", MaxName)
		}
		patterns = append(patterns, p)
	}
	if count == 0 {
		return nil, errors.New("the list has no name")
	}
	return patterns, nil
}

// cutItem splits a list at its first comma outside brackets.
func cutItem(list string) (item, rest string) {
	inBracket := false
	for i, c := range list {
		switch {
		case c == '[':
			inBracket = true
		case c == ']':
			inBracket = false
		case c == ',' && !inBracket:
			return list[:i], list[i+1:]
		}
	}
	return list, ""
}

func parsePattern(item string) (pattern, error) {
	var p pattern
	// Brackets with a colon at the start of an item hold an IPv6 address, as in [::1]:80.
	address := ""
	end := strings.Index(item, "]") + 1
	if item[0] == '[' && strings.Contains(item[:end], ":") {
		address, item = item[:end], item[end:]
	}
	for {
		before, rest, opened := strings.Cut(item, "[")
		if strings.Contains(before, "]") {
			return pattern{}, errors.New("a ] has no [ before it")
		}
		p.texts = append(p.texts, before)
		if !opened {
			p.texts[0] = address + p.texts[0]
			return p, nil
		}
		inside, after, closed := strings.Cut(rest, "]")
		if !closed {
			return pattern{}, errors.New("a [ is not closed")
		}
		b, err := parseBracket(inside)
		if err != nil {
			return pattern{}, err
		}
		p.brackets = append(p.brackets, b)
		item = after
	}
}

func parseBracket(inside string) (bracket, error) {
	var b bracket
	for part := range strings.SplitSeq(inside, ",") {
		r, err := parseRange(part)
		if err != nil {
			return nil, err
		}
		b = append(b, r)
	}
	return b, nil
}

func parseRange(s string) (numberRange, error) {
	from, to, isRange := strings.Cut(s, "-")
	if !isRange {
		to = from
	}
	if !arg.Digits(from) || !arg.Digits(to) {
		return numberRange{}, fmt.Errorf("want a number or a range such as 01-16 in the brackets, not %s", text.Excerpt(s))
	}
	first, firstErr := strconv.ParseUint(from, 10, 63)
	last, lastErr := strconv.ParseUint(to, 10, 63)
	if firstErr != nil || lastErr != nil {
		return numberRange{}, fmt.Errorf("%s has too large a number", text.Excerpt(s))
	}
	if first > last {
		return numberRange{}, fmt.Errorf("the range %s runs backwards", text.Excerpt(s))
	}
	return numberRange{first, last, len(from)}, nil
}

// count is how many names the pattern has. It stops just past the limit, so
// that it cannot overflow.
func (p pattern) count() int {
	const tooMany = MaxHosts + 1
	product := uint64(1)
	for _, b := range p.brackets {
		sum := uint64(0)
		for _, r := range b {
			sum = min(sum+r.last-r.first+1, tooMany)
		}
		product = min(product*sum, tooMany)
	}
	return int(product)
}

// longestName is the length of the pattern's longest name.
func (p pattern) longestName() int {
	length := len(strings.Join(p.texts, ""))
	for _, b := range p.brackets {
		widest := 0
		for _, r := range b {
			widest = max(widest, r.width, len(strconv.FormatUint(r.last, 10)))
		}
		length += widest
	}
	return length
}

func (p pattern) names() []string {
	names := []string{p.texts[0]}
	for i, b := range p.brackets {
		numbers := b.numbers()
		var longer []string
		for _, name := range names {
			for _, number := range numbers {
				longer = append(longer, name+number+p.texts[i+1])
			}
		}
		names = longer
	}
	return names
}

func (b bracket) numbers() []string {
	var numbers []string
	for _, r := range b {
		for n := r.first; n <= r.last; n++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", r.width, n))
		}
	}
	return numbers
}
