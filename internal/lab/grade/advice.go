//go:build linux

package grade

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ringcat/internal/common/text"
	"ringcat/internal/lab"
	"ringcat/internal/lab/network"
	"ringcat/internal/lab/wire"
)

// recommendations are judged on the example, where the hosts share a directory.
var recommendations = []rule{
	{"lines", (*run).judgeLines},
	{"sentences", (*run).judgeSentences},
	{"snapshot-keys", (*run).judgeKeys},
	{"own-file", (*run).judgeOwnFile},
	{"status", (*run).judgeStatus},
}

// judgeLines wants the E line's lap and the C line's. A line may be repeated.
func (r *run) judgeLines() (expected, seen string) {
	hosts := r.hosts()
	var names []string
	var wanted []wire.Message
	for i := range 2 * len(hosts) {
		letter := "C"
		if i < len(hosts) {
			letter = "E"
			names = append(names, hosts[i].Name)
		}
		path := network.Path{From: network.Host(i % len(hosts)), To: network.Host((i + 1) % len(hosts))}
		wanted = append(wanted, wire.Message{Path: path, Fate: wire.Delivered, Text: letter + " [" + strings.Join(names, ", ") + "]"})
	}
	done := 0
	for _, m := range r.Wire.Messages {
		place := slices.IndexFunc(wanted, func(w wire.Message) bool { return w.Path == m.Path && w.Text == m.Text })
		if !m.IsLine() || place >= 0 && place < done {
			continue
		}
		if place != done {
			m.Text = text.Excerpt(m.Text)
			return r.nextLine(wanted[done:]), r.names.Message(m)
		}
		done++
	}
	if done < len(wanted) {
		return r.nextLine(wanted[done:]), "no more lines"
	}
	return "the E line and then the C line go once round the ring", ""
}

func (r *run) nextLine(wanted []wire.Message) string {
	if len(wanted) == 0 {
		return "no line after the C line's lap"
	}
	return r.names.Message(wanted[0])
}

func (r *run) judgeSentences() (expected, seen string) {
	for _, host := range r.present() {
		sentence := r.hosts()[r.winner()].Name + " is now the coordinator."
		if host == 0 {
			sentence = r.hosts()[r.winner()].Name + " is the new coordinator."
		}
		expected = fmt.Sprintf("%s prints %q", r.names[host], sentence)
		printed := strings.TrimSpace(r.printed(host, lab.Stdout))
		if printed == "" {
			return expected, "nothing on its stdout"
		}
		if !slices.Contains(strings.Split(printed, "\n"), sentence) {
			return expected, "its last line was " + text.Excerpt(lastLine(printed))
		}
	}
	return "every node prints its sentence", ""
}

var snapshotKeys = []string{"E", "C", "coordinator", "hostname", "time"}

func (r *run) judgeKeys() (expected, seen string) {
	expected = "a snapshot has the keys " + strings.Join(snapshotKeys, ", ")
	for _, host := range r.present() {
		file := r.saved[host].file
		missing := slices.DeleteFunc(slices.Clone(snapshotKeys), func(key string) bool {
			return regexp.MustCompile(`(?m)^` + key + `=`).MatchString(file.Content)
		})
		if len(missing) > 0 {
			return expected, fmt.Sprintf("%s lacks %s", text.Excerpt(file.Path), strings.Join(missing, ", "))
		}
	}
	return expected, ""
}

// judgeOwnFile is content with one file that every host adds a line to.
func (r *run) judgeOwnFile() (expected, seen string) {
	expected = fmt.Sprintf("%d hosts that share a directory leave %[1]d snapshots", len(r.numbers))
	namesWinner := func(text string) bool {
		return slices.ContainsFunc(r.present(), func(writer network.Host) bool {
			return slices.Contains(r.reader.read(text, writer).hosts, r.winner())
		})
	}
	files := 0
	for _, file := range r.Files {
		if !namesWinner(file.Content) {
			continue
		}
		files++
		lines := slices.DeleteFunc(strings.Split(file.Content, "\n"), func(line string) bool { return !namesWinner(line) })
		if len(lines) >= len(r.numbers) {
			return expected, ""
		}
	}
	if files < len(r.numbers) {
		seen = fmt.Sprintf("they left %d; hosts that write one file lose each other's state", files)
	}
	return expected, seen
}

func (r *run) judgeStatus() (expected, seen string) {
	expected = "the script ends with status 0"
	for _, host := range r.present() {
		last, _ := r.Last(host)
		if last.Status != 0 {
			return expected, r.lastWords(host)
		}
	}
	return expected, ""
}

// judgeBeyond judges a scenario that the assignment does not ask for.
func (r *run) judgeBeyond() (expected, seen string) {
	if r.fault == split {
		return r.judgeSplit()
	}
	return fmt.Sprintf("%s is elected %s", r.names[r.winner()], r.about), r.firstFailure()
}

// judgeSplit is content with nodes that wait, or give up.
func (r *run) judgeSplit() (expected, seen string) {
	expected = "a network split in two does not get two coordinators"
	var witnesses, named []network.Host
	for _, host := range r.present() {
		for _, c := range []claim{r.announced(host), r.saved[host].claim} {
			if c.certainty > singledOut && len(c.hosts) == 1 && !slices.Contains(named, c.hosts[0]) {
				witnesses, named = append(witnesses, host), append(named, c.hosts[0])
			}
		}
	}
	if len(named) > 1 {
		seen = fmt.Sprintf("%s named %s, and %s named %s", r.names[witnesses[0]], r.names[named[0]], r.names[witnesses[1]], r.names[named[1]])
	}
	return expected, seen
}

// secondTry tells of a run that had to be repeated, or gives "".
func secondTry(runs []*run) string {
	for _, r := range runs {
		if r.tries > 1 {
			return fmt.Sprintf("%s took %d tries; a line was sent while its receiver was not listening", r.name, r.tries)
		}
	}
	return ""
}
