//go:build linux

package homework

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The assignment allows any wording, so this file reads whom a text names as the
// coordinator. It keeps what a text states apart from what it only mentions.

// A claim is a host that a text names, by its number, and the line that does so.
type claim struct {
	number int
	line   string
}

// A line is one line of a text.
type line struct {
	text string
	// plain is in lower case, without colours and lists, and has §586 for each mention of ukko586.
	plain string
}

// A reader finds the hosts of a scenario in text.
type reader struct {
	numbers   []int
	spellings map[string]int // each host's number, with and without zeros, and its address
}

func newReader(s scenario) reader {
	r := reader{numbers: s.numbers, spellings: map[string]int{}}
	for i, host := range s.hosts() {
		number := s.numbers[i]
		for _, spelling := range []string{strconv.Itoa(number), fmt.Sprintf("%03d", number), host.Address.String()} {
			r.spellings[spelling] = number
		}
	}
	return r
}

// pattern compiles on first use, because this program also starts once for each host.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	noise        = pattern(`\x1b\[[0-9;]*m|§`)
	camelCase    = pattern(`([a-z])([A-Z])`)
	spacing      = pattern(`\[[^\]]*[, ][^\]]*\]|_`) // a list in brackets, or an underscore
	nameOrNumber = pattern(`ukko(\d{1,9})(?:\.hpc[a-z.]*)?|\d+(?:\.\d+){3}|[a-z]*\d+(?:[:.]\d+)*`)
	mention      = pattern(`§(\d+)`)
	hasWord      = pattern(`[\pL\d]`)
)

// lines leaves out those that are blank or mere decoration.
func (r reader) lines(text string) []line {
	var lines []line
	for each := range strings.Lines(text) {
		plain := noise().ReplaceAllString(each, "")
		plain = camelCase().ReplaceAllString(plain, "$1 $2")
		plain = spacing().ReplaceAllString(strings.ToLower(plain), " ")
		if hasWord().MatchString(plain) {
			lines = append(lines, line{strings.TrimSpace(each), nameOrNumber().ReplaceAllStringFunc(strings.TrimSpace(plain), r.mark)})
		}
	}
	return lines
}

// mark marks a word that stands for a host. A name counts even if the ring lacks it.
func (r reader) mark(word string) string {
	number, known := r.spellings[word]
	if digits := nameOrNumber().FindStringSubmatch(word)[1]; digits != "" {
		number, known = toNumber(digits), true
	}
	if !known {
		return word
	}
	return fmt.Sprint("§", number)
}

func toNumber(digits string) int {
	number, _ := strconv.Atoi(digits) // the patterns take at most nine digits
	return number
}

func mentions(plain string) []int {
	var numbers []int
	for _, match := range mention().FindAllStringSubmatch(plain, -1) {
		numbers = append(numbers, toNumber(match[1]))
	}
	return numbers
}

// The pieces of a statement.
const (
	role       = `(?:[ck]oord[a-z]*|leader(?:id)?|result|elected|winner|master)`
	afterRole  = `(?:[\s"'*:=>\[-]|\b(?:id|name|host|hostname|node|number|address|elected|chosen|is|on|now|was|set to)\b)*`
	beforeRole = `(?: (?:the|our|new|now|elected|chosen|as))* `
	denial     = `(\W+(?:false|no|0)\b)?`
)

var (
	keyword = pattern(role)
	// "coordinator=§586", with the word before it, and any host that would make it a list.
	labelForm = pattern(`\b((?:([a-z]+) )?` + role + `)` + afterRole + `§(\d+)(?:(?:[\s,"'>-]|and)*§(\d+))?`)
	// "§586 is the new coordinator"
	sentenceForm   = pattern(`§(\d+)\)? (?:is|was|has been|becomes|became)` + beforeRole + role + denial)
	assignmentForm = pattern(`§(\d+) is (?:the new|now the) coordinator`)
	firstPerson    = pattern(`\bi(?: am|'m)` + beforeRole + role + denial)
	heading        = pattern(`^\W*(?:([a-z]+) )?` + role + afterRole + `\W*$`)
	loneHost       = pattern(`^[^\w§]*§(\d+)[^\w§]*$`)
	cellBorder     = pattern(`\s*[,;|\t]\s*|  +`)
)

// disclaimers are words that make the role another than the one elected.
var disclaimers = []string{"old", "previous", "prev", "former", "initial", "candidate", "proposed", "not", "no"}

// statements finds where a text says outright who the coordinator is. Of those
// with the same label, the last replaces the others, as it would in sh.
func statements(lines []line) []claim {
	var labels []string
	var claims []claim
	state := func(label, digits, text string) {
		if i := slices.Index(labels, label); i >= 0 {
			labels, claims = slices.Delete(labels, i, i+1), slices.Delete(claims, i, i+1)
		}
		labels, claims = append(labels, label), append(claims, claim{toNumber(digits), text})
	}
	for i, l := range lines {
		for _, match := range labelForm().FindAllStringSubmatch(l.plain, -1) {
			label, qualifier, host, following := match[1], match[2], match[3], match[4]
			if !slices.Contains(disclaimers, qualifier) && (following == "" || following == host) {
				state(label, host, l.text)
			}
		}
		if match := sentenceForm().FindStringSubmatch(l.plain); match != nil && match[2] == "" {
			state("a sentence", match[1], l.text)
		}
		for _, c := range underHeading(l, lines[i+1:]) {
			state(c.line, strconv.Itoa(c.number), c.line)
		}
	}
	return claims
}

// underHeading reads the column of a table that is headed by the role. A label
// with its value on the next line is such a table, of one column.
func underHeading(header line, rows []line) []claim {
	column := slices.IndexFunc(cellBorder().Split(header.plain, -1), func(cell string) bool {
		match := heading().FindStringSubmatch(cell)
		return match != nil && !slices.Contains(disclaimers, match[1])
	})
	if column < 0 || mention().MatchString(header.plain) {
		return nil
	}
	var claims []claim
	for _, row := range rows {
		cells := cellBorder().Split(row.plain, -1)
		if column >= len(cells) || !loneHost().MatchString(cells[column]) {
			break
		}
		claims = append(claims, claim{mentions(cells[column])[0], header.text + " " + row.text})
	}
	return claims
}

// speaksOfItself finds a line such as "I am the leader".
func speaksOfItself(lines []line) (text string, found bool) {
	for _, l := range lines {
		if match := firstPerson().FindStringSubmatch(l.plain); match != nil && match[1] == "" {
			return l.text, true
		}
	}
	return "", false
}

var (
	// "hostname=§411", or the "§411:" with which a host signs a line about another.
	otherPart = pattern(`\b(?:host|hostname|node|self|me|my id|number|next|successor|previous|predecessor)[\s"':=]*§\d+|^[^§]*§\d+:(.*§)`)
	emptyKey  = pattern(`^coordinator=["\s]*$`)
)

// singledOut reads a text that states nothing in words that we know. It gives the
// hosts that the text mentions more often than some other, in no part that it names.
func (r reader) singledOut(lines []line) []claim {
	counts, lastLine := map[int]int{}, map[int]string{}
	for _, l := range lines {
		if emptyKey().MatchString(l.plain) {
			return nil
		}
		for _, number := range mentions(otherPart().ReplaceAllString(l.plain, "$1")) {
			counts[number]++
			lastLine[number] = l.text
		}
	}
	fewest := counts[slices.MinFunc(r.numbers, func(a, b int) int { return counts[a] - counts[b] })]
	var claims []claim
	for _, number := range r.numbers {
		if counts[number] > fewest {
			claims = append(claims, claim{number, lastLine[number]})
		}
	}
	return claims
}

// nearKeyword gives every host on a line that speaks of the coordinator.
func nearKeyword(lines []line) []claim {
	var claims []claim
	for _, l := range lines {
		if keyword().MatchString(l.plain) {
			for _, number := range mentions(l.plain) {
				claims = append(claims, claim{number, l.text})
			}
		}
	}
	return claims
}
