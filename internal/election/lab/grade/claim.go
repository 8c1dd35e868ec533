//go:build linux

package grade

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ringcat/internal/election/lab"
	"ringcat/internal/election/lab/network"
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
	onlyName              // the text names one host besides its writer, outside any list
	nearKeyword           // a host is named next to a word such as "leader"
	recommended           // the assignment's sentence or key; the last one counts
)

var (
	recommendedForm = regexp.MustCompile(`(\S+) is (?:the new|now the) coordinator|^\s*(?:coordinator|result)\s*=\s*(\S+)`)
	keyword         = regexp.MustCompile(`oordina|leader|result|elected|winner|master|highest`)
	firstPerson     = regexp.MustCompile(`\bi(?: am|'m)\b`)
	bracketedList   = regexp.MustCompile(`\[[^\]]*[, ][^\]]*\]`)
	nameOrNumber    = regexp.MustCompile(`\d+(?:\.\d+){3}|[a-z]*\d+(?:[:.]\d+)*`)
)

// A reader finds the hosts of a scenario in text. It maps each one's first label, number and address to it.
type reader map[string]network.Host

func newReader(s scenario) reader {
	r := reader{}
	hosts := s.hosts()
	for i, name := range lab.NamesOf(hosts) {
		for _, spelling := range []string{name, strings.TrimPrefix(name, "ukko"), strconv.Itoa(s.numbers[i]), hosts[i].Address.String()} {
			r[spelling] = network.Host(i)
		}
	}
	return r
}

// mentions lists the hosts in some lower-case text, in order.
func (r reader) mentions(text string) []network.Host {
	var hosts []network.Host
	for _, word := range nameOrNumber.FindAllString(text, -1) {
		host, known := r[word]
		if known {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// read finds the claim in a text that a host wrote.
func (r reader) read(text string, writer network.Host) claim {
	var best, bare claim
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		plain := bracketedList.ReplaceAllString(strings.ToLower(line), " ")
		form := recommendedForm.FindStringSubmatch(plain)
		if form != nil && len(r.mentions(form[1]+form[2])) == 1 {
			best = claim{recommended, r.mentions(form[1] + form[2]), line}
		}
		near := r.nearKeyword(plain, writer)
		if len(near) > 0 && best.certainty < recommended {
			best = claim{nearKeyword, append(best.hosts, near...), line}
		}
		for _, host := range r.mentions(plain) {
			if !slices.Contains(bare.hosts, host) {
				bare = claim{onlyName, append(bare.hosts, host), line}
			}
		}
	}
	if best.certainty != noClaim {
		return best
	}
	if len(bare.hosts) == 2 {
		bare.hosts = slices.DeleteFunc(bare.hosts, func(host network.Host) bool { return host == writer })
	}
	if len(bare.hosts) == 1 {
		return bare
	}
	return claim{}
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
