//go:build linux

package grade

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ringcat/internal/lab"
	"ringcat/internal/lab/network"
)

// The assignment allows any wording, so whom a text names as the coordinator is
// read by three rules. The first that fits decides.

// A claim is whom a text names as the coordinator.
type claim struct {
	certainty certainty
	hosts     []network.Host // any of these may be meant
	line      string         // where it says so
}

type certainty int

const (
	noClaim     certainty = iota
	singledOut            // outside its lists, the text mentions some hosts more often than others
	nearKeyword           // a host is named next to a word such as "leader"
	recommended           // the assignment's sentence or key; the last one counts
)

var (
	sentenceForm    = regexp.MustCompile(`(\S+) is (?:the new|now the) coordinator`)
	recommendedForm = regexp.MustCompile(sentenceForm.String() + `|^\s*(?:coordinator|result)\s*=\s*(\S+)`)
	emptyKey        = regexp.MustCompile(`(?m)^coordinator=["\s]*$`)
	keyword         = regexp.MustCompile(`[ck]oord|leader|result|elected|winner|master|highest`)
	firstPerson     = regexp.MustCompile(`\bi(?: am|'m)\b`)
	colour          = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	bracketedList   = regexp.MustCompile(`\[[^\]]*[, ][^\]]*\]`)
	nameOrNumber    = regexp.MustCompile(`\d+(?:\.\d+){3}|[a-z]*\d+(?:[:.]\d+)*`)
)

// plain is a line in lower case, without its colours and its lists.
func plain(line string) string {
	line = colour.ReplaceAllString(line, "")
	return bracketedList.ReplaceAllString(strings.ToLower(line), " ")
}

// A reader finds the hosts of a scenario in text.
type reader struct {
	all       []network.Host
	spellings map[string]network.Host // each host's first label, number and address
}

func newReader(s scenario) reader {
	hosts := s.hosts()
	r := reader{all: lab.Every(hosts), spellings: map[string]network.Host{}}
	for i, name := range lab.NamesOf(hosts) {
		for _, spelling := range []string{name, strings.TrimPrefix(name, "ukko"), strconv.Itoa(s.numbers[i]), hosts[i].Address.String()} {
			r.spellings[spelling] = network.Host(i)
		}
	}
	return r
}

// mentions lists the hosts in some lower-case text, in order.
func (r reader) mentions(text string) []network.Host {
	var hosts []network.Host
	for _, word := range nameOrNumber.FindAllString(text, -1) {
		host, known := r.spellings[word]
		if known {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// read finds the claim in a text that a host wrote.
func (r reader) read(text string, writer network.Host) claim {
	c := r.lastInForm(recommendedForm, text)
	if c.certainty == noClaim {
		c = r.byKeywords(text, writer)
	}
	if c.certainty == noClaim && !emptyKey.MatchString(text) {
		c = r.byCount(text)
	}
	return c
}

// lastInForm reads the last line that has one host where a form has its name.
func (r reader) lastInForm(form *regexp.Regexp, text string) claim {
	var c claim
	for line := range strings.Lines(text) {
		match := form.FindStringSubmatch(plain(line))
		if match == nil {
			continue
		}
		hosts := r.mentions(strings.Join(match[1:], " "))
		if len(hosts) == 1 {
			c = claim{recommended, hosts, strings.TrimSpace(line)}
		}
	}
	return c
}

func (r reader) byKeywords(text string, writer network.Host) claim {
	var c claim
	for line := range strings.Lines(text) {
		near := r.nearKeyword(plain(line), writer)
		if len(near) > 0 {
			c = claim{nearKeyword, append(c.hosts, near...), strings.TrimSpace(line)}
		}
	}
	return c
}

// byCount reads a format that the other rules do not know, such as a table. It
// may give the writer and its neighbours too. A file with only those still
// fails, because in some ring the winner is none of them.
func (r reader) byCount(text string) claim {
	counts := make([]int, len(r.all))
	for line := range strings.Lines(text) {
		for _, host := range r.mentions(plain(line)) {
			counts[host]++
		}
	}
	var c claim
	for _, host := range r.all {
		if counts[host] > slices.Min(counts) {
			c = claim{certainty: singledOut, hosts: append(c.hosts, host)}
		}
	}
	return c
}

// nearKeyword gives the hosts that a line names just before and just after each keyword.
func (r reader) nearKeyword(line string, writer network.Host) []network.Host {
	var near []network.Host
	const mostKeywords = 4 // so that a line of nothing else is read quickly
	for _, place := range keyword.FindAllStringIndex(line, mostKeywords) {
		before, after := r.mentions(line[:place[0]]), r.mentions(line[place[1]:])
		near = append(near, before[max(len(before)-1, 0):]...)
		near = append(near, after[:min(len(after), 1)]...)
		if firstPerson.MatchString(line[:place[0]]) {
			near = append(near, writer)
		}
	}
	return near
}
