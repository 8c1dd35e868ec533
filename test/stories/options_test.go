package stories

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ringcat/test/rig"
)

// A man page must have an entry for each verb and option that its program offers.
func TestEveryOptionIsInTheManual(t *testing.T) {
	script := entriesOf(t, "homework4.sh")
	wantEntries(t, "homework4.sh", script, choices(t, rig.Homework, "-"))
	wantEntries(t, "ringcat", entriesOf(t, "ringcat"), choices(t, rig.Bin("ringcat"), "-"))

	for _, program := range []string{"ringctl", "ringlead", "ringlab"} {
		entries := entriesOf(t, program)
		verbs := choices(t, rig.Bin(program), "")
		if len(verbs) == 0 {
			t.Errorf("%s offers no verb", program)
		}
		wantEntries(t, program, entries, verbs)
		for _, verb := range verbs {
			options := choices(t, rig.Bin(program), verb, "-")
			if program == "ringlab" {
				wantEntries(t, program+" "+verb, entries, options)
			} else { // these two share options with the script
				wantEntries(t, program+" "+verb, slices.Concat(entries, script), options)
			}
		}
	}
}

// The manual must not describe an option that the script does not have.
func TestTheScriptsPageHasNoOtherOption(t *testing.T) {
	options := choices(t, rig.Homework, "-")
	for _, entry := range entriesOf(t, "homework4.sh") {
		if strings.HasPrefix(entry, "-") && !slices.Contains(options, entry) {
			t.Errorf("homework4.sh has no %s", entry)
		}
	}
}

func wantEntries(t *testing.T, command string, entries, words []string) {
	for _, word := range words {
		if !slices.Contains(entries, word) {
			t.Errorf("%s: the man page has no entry for %s", command, word)
		}
	}
}

// choices asks a program what the last of these words could become.
func choices(t *testing.T, program string, words ...string) []string {
	out, err := exec.Command(program, append([]string{"--complete"}, words...)...).Output()
	rig.Check(t, err)
	return strings.Fields(string(out))
}

var (
	manEntry = regexp.MustCompile(`(?m)^\.(?:It|Ss|Nm) .*`)
	manName  = regexp.MustCompile(`\b(Fl|Cm|Ss) ([\w-]+(?: , [\w-]+)*)`)
)

// entriesOf lists the options and verbs that head an entry in a program's man pages.
func entriesOf(t *testing.T, program string) (entries []string) {
	pages, err := filepath.Glob(filepath.Join(rig.Root(), "man", program+"*.1"))
	rig.Check(t, err)
	for _, page := range pages {
		for _, entry := range manEntry.FindAllString(rig.Read(t, page, ""), -1) {
			for _, match := range manName.FindAllStringSubmatch(entry, -1) {
				for name := range strings.SplitSeq(match[2], " , ") {
					if match[1] == "Fl" {
						name = "-" + name
					}
					entries = append(entries, name)
				}
			}
		}
	}
	return entries
}
