//go:build linux

package homework

import (
	"fmt"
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
func (r *run) judgeLines() verdict {
	names := lab.FullNames(r.hosts())
	var wanted []wire.Message
	for i := range 2 * len(names) {
		letter, listed := "C", names
		if i < len(names) {
			letter, listed = "E", names[:i+1]
		}
		path := network.Path{From: network.Host(i % len(names)), To: network.Host((i + 1) % len(names))}
		wanted = append(wanted, wire.Message{Path: path, Fate: wire.Delivered, Text: letter + " [" + strings.Join(listed, ", ") + "]"})
	}
	done := 0
	for _, m := range r.Wire.Messages {
		place := slices.IndexFunc(wanted, func(w wire.Message) bool { return w.Path == m.Path && w.Text == m.Text })
		if !m.IsLine() || place >= 0 && place < done {
			continue
		}
		if place != done {
			m.Text = text.Excerpt(m.Text)
			return failure(r.nextLine(wanted[done:]), r.names.Message(m))
		}
		done++
	}
	if done < len(wanted) {
		return failure(r.nextLine(wanted[done:]), "no more lines")
	}
	return failure("the E line and then the C line go once round the ring", "")
}

func (r *run) nextLine(wanted []wire.Message) string {
	if len(wanted) == 0 {
		return "no line after the C line's lap"
	}
	return r.names.Message(wanted[0])
}

func (r *run) judgeSentences() verdict {
	for _, host := range r.present() {
		sentence := r.hosts()[r.winner()].Name + " is now the coordinator."
		if host == 0 {
			sentence = r.hosts()[r.winner()].Name + " is the new coordinator."
		}
		expected := fmt.Sprintf("%s prints %q", r.names[host], sentence)
		printed := strings.TrimSpace(r.printed(host, lab.Stdout))
		if printed == "" {
			return failure(expected, "nothing on its stdout")
		}
		if !slices.Contains(strings.Split(printed, "\n"), sentence) {
			return failure(expected, "its last line was "+text.Excerpt(text.LastLine(printed)))
		}
	}
	return failure("every node prints its sentence", "")
}

var snapshotKeys = []string{"E", "C", "coordinator", "hostname", "time"}

func (r *run) judgeKeys() verdict {
	expected := "a snapshot has the keys " + strings.Join(snapshotKeys, ", ")
	for _, host := range r.present() {
		if r.saved[host].standing != right {
			return unexercised
		}
		file := r.saved[host].quotations[0].file
		missing := slices.DeleteFunc(slices.Clone(snapshotKeys), func(key string) bool {
			return strings.Contains("\n"+file.Content, "\n"+key+"=")
		})
		if len(missing) > 0 {
			return failure(expected, fmt.Sprintf("%s lacks %s", text.Excerpt(file.Path), strings.Join(missing, ", ")))
		}
	}
	return failure(expected, "")
}

// judgeOwnFile is content with one file that every host adds a line to.
func (r *run) judgeOwnFile() verdict {
	expected := fmt.Sprintf("%d hosts that share a directory leave %[1]d snapshots", len(r.numbers))
	winner := r.numbers[r.winner()]
	namesWinner := func(c claim) bool { return c.number == winner }
	files := 0
	for _, d := range r.documents {
		if !slices.ContainsFunc(slices.Concat(d.stated, r.hintedIn(d)), namesWinner) {
			continue
		}
		files++
		lines := slices.DeleteFunc(slices.Clone(d.lines), func(l line) bool { return !slices.Contains(mentions(l.plain), winner) })
		if len(lines) >= len(r.numbers) {
			return failure(expected, "")
		}
	}
	if files < len(r.numbers) {
		return failure(expected, fmt.Sprintf("they left %d; hosts that write one file lose each other's state", files))
	}
	return failure(expected, "")
}

func (r *run) judgeStatus() verdict {
	expected := "the script ends with status 0"
	for _, host := range r.present() {
		if r.Last(host).Status != 0 {
			return failure(expected, r.lastWords(host))
		}
	}
	return failure(expected, "")
}

// judgeBeyond judges a scenario that the assignment does not ask for.
func (r *run) judgeBeyond() verdict {
	if r.wasUnfair {
		return unexercised
	}
	if r.fault == split {
		return r.judgeSplit()
	}
	v := r.judgeAll()
	v.expected = fmt.Sprintf("%s is elected %s", r.names[r.winner()], r.about)
	return v
}

// judgeSplit is content with nodes that wait, or give up.
func (r *run) judgeSplit() verdict {
	const expected = "a network split in two does not get two coordinators"
	var named []int
	var witnesses []string
	for _, host := range r.present() {
		c, found := r.announced(host)
		if saved := r.saved[host]; saved.standing == right || saved.standing == wrong {
			c, found = saved.quotations[0].claim, true
		}
		if found && !slices.Contains(named, c.number) {
			named = append(named, c.number)
			witnesses = append(witnesses, fmt.Sprintf("%s named ukko%03d", r.names[host], c.number))
		}
	}
	if len(named) > 1 {
		return failure(expected, strings.Join(witnesses, ", and "))
	}
	return failure(expected, "")
}

// judgeTries tells of a run that lost a race, and had to be repeated.
func judgeTries(runs []*run) verdict {
	const expected = "every required scenario works at the first try"
	for _, r := range runs {
		if r.tries > 1 {
			return failure(expected, fmt.Sprintf("%s took %d tries; a line was sent while its receiver was not listening", r.name, r.tries))
		}
	}
	return failure(expected, "")
}
