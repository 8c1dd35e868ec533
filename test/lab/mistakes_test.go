//go:build linux

package lab

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ringcat/internal/lab/grade"
	"ringcat/test/rig"
)

// The pages of docs/algorithms list mistakes. Each is made here, as a change to a
// sound submission, and the lab must show its effect.

// These are plain to ringlab grade, though neither breaks what the assignment requires.
// A third, sending once with no retry, is sh-first-last of the corpus.
func TestGradeFindsMistakesOfTheManual(t *testing.T) {
	t.Parallel()
	t.Run("comparing names as text", func(t *testing.T) {
		t.Parallel()
		g := gradeCorpus(t, "sh-any-nc", openBSD, []edit{{"sort -k 1.5n", "sort"}}, only("required recommended four-digits leading-zeros")...)
		wantSound(t, g, "")
		wantBeyond(t, g, "!four-digits leading-zeros")
	})
	t.Run("announcing without a majority", func(t *testing.T) {
		t.Parallel()
		g := gradeCorpus(t, "python-ring", openBSD, []edit{{"2 * len(names) <= len(NODES)", "False"}},
			append(only("required recommended split absent"), patientPython...)...)
		wantSound(t, g, "")
		wantBeyond(t, g, "!split absent")
	})
}

// A scene shows a mistake to ringlab run.
type scene struct {
	submission string
	edits      []edit
	nodes      string
	faults     string
	// parts says what a host runs in place of the submission. The run lasts until
	// the parts end, but not for their background jobs.
	parts map[string]string
	// The symptom must be in the output of the mistaken script, and not in that of the sound one.
	symptom func(output string) bool
}

// stage defines the words that parts use.
const stage = `
node() { ./homework4.sh; }
say() { echo "$2" | ringcat --send --retry 60 "$1" 50001; }
take() { ringcat -l --lines 50001; }
await() { until [ -e "$1" ]; do sleep 0.05; done; }
deaf() { ringcat -lk --lines 50001 >/dev/null & }
# until_heard PATTERN takes lines until one matches, and a little longer.
until_heard() { ringcat -lk --lines 50001 >/tmp/heard & until grep -qs "$1" /tmp/heard; do sleep 0.05; done; sleep 0.5; }
`

func shows(pattern string) func(string) bool { return regexp.MustCompile(pattern).MatchString }

func lacks(pattern string) func(string) bool {
	return func(output string) bool { return !shows(pattern)(output) }
}

func twice(text string) func(string) bool {
	return func(output string) bool { return strings.Count(output, text) > 1 }
}

var hangs = shows("gives up")

// dropsC is a node n2 that joins the election, and then crashes with the C line in its hands.
const dropsC = `ringcat -lk --lines 50001 | { read -r e; say n3 "${e%]}, n2]"; grep -q ^C; touch dropped; } &`

// overtakes brings n1 its own id before that of n9.
var overtakes = map[string]string{"n9": "deaf", "n2": "say n1 'n2 1'; say n1 'n1 3'; say n1 'n9 2' &"}

var scenes = map[string]scene{
	"ring: joining more than one E": {
		submission: "python-ring", edits: []edit{{" and received is None", ""}}, nodes: "n1 n2 n3 n4",
		parts:   map[string]string{"n1": "say n3 'E [n1]'; say n3 'E [n2]'; sleep 2", "n2": ":", "n3": "node &", "n4": "until_heard n3"},
		symptom: shows(`n3 -> n4: E \[n2, n3\]`),
	},
	"ring: a fresh wait for every absent successor": {
		submission: "python-ring", edits: []edit{{`]", START + WAIT)`, `]", time.monotonic() + WAIT)`}},
		nodes: "n1 n2 n3 n4 n5 n6 n7 n8 n9", faults: "--absent n2,n3,n4,n5",
		parts:   map[string]string{"n6": "WAIT=99 node", "n7": "WAIT=99 node", "n8": "WAIT=99 node", "n9": "WAIT=99 node"},
		symptom: hangs,
	},
	"ring: sending C only once": {
		submission: "python-ring", edits: []edit{{"elif line is None:\n        forward(*sent)", "elif line is None:\n        sent[0] == 'C' or forward(*sent)"}},
		nodes: "n1 n2 n3", parts: map[string]string{"n2": dropsC}, symptom: lacks("n3: n3 is now"),
	},
	"ring: a restarted node resumes its old list": {
		submission: "python-ring", nodes: "n9 n2 n3",
		edits: []edit{
			{"import sys", "import os, sys"},
			{"        received, sent = line,", "        print(line, end='', file=open('joined', 'w'), flush=True)\n        received, sent = line,"},
			{`line = "E []" if`, `line = open("joined").read() if os.path.exists("joined") else "E []" if`},
		},
		parts: map[string]string{
			"n9": "say n2 'E [n9]'",
			"n2": "./homework4.sh & await heard; kill $!; wait; touch killed; node &",
			"n3": "take; touch heard; await killed; echo after the restart: $(take)",
		},
		symptom: shows(`after the restart: E \[n9, n2\]`),
	},
	"ring: wrapping E past the end of the file": {
		submission: "python-ring", edits: []edit{{"+ names[:1]:", "+ NODES[:1] + names[:1]:"}},
		nodes: "n1 n2 n3 n4", faults: "--partition n1/n2,n3",
		parts:   map[string]string{"n1": "WAIT=99 node &", "n4": "WAIT=99 node"},
		symptom: lacks("n4 is the new"),
	},
	"ring: restarting the repeat timer on any line": {
		submission: "python-ring", edits: []edit{{"if line is None or sent != before:", "if True:"}, {"REPEAT = 1", "REPEAT = 3"}},
		nodes:   "n1 n2 n3",
		parts:   map[string]string{"n2": dropsC + " await dropped && while say n1 'E [n1]'; do sleep 0.2; done &"},
		symptom: lacks("n3: n3 is now"),
	},

	"bully: taking silence for death": {
		submission: "python-bully", edits: []edit{{"2 * len(votes) <= len(NODES)", "not votes"}},
		nodes: "n1 n2 n3", faults: "--partition n1", parts: map[string]string{"n1": "DEADLINE=5 node"},
		symptom: shows("n1: n1 is the new"),
	},
	"bully: counting the nodes reached": {
		submission: "python-bully", edits: []edit{{`tell(worse, "CLAIM")`, `votes.update(host for host in worse if send(host, f"CLAIM {ME}"))`}},
		nodes: "n1 n2 n3", parts: map[string]string{"n1": "deaf", "n2": "deaf", "n3": "DEADLINE=3 node"},
		symptom: shows("n3 is the new"),
	},
	"bully: voting for two nodes": {
		submission: "python-bully", edits: []edit{{`"CLAIM" and not voted`, `"CLAIM"`}}, nodes: "n1 n2 n3",
		parts:   map[string]string{"n1": "WAIT=99 node &", "n2": "deaf", "n3": "deaf; say n1 'CLAIM n2'; say n1 'CLAIM n3'; sleep 3"},
		symptom: twice(": VOTE n1"),
	},
	"bully: a time-out shorter than the gap between starts": {
		submission: "python-bully", edits: []edit{{"START + WAIT + 1 if", "START + 0.2 * len(better) ** 4 if"}},
		nodes: "n1 n2 n3", faults: "--late n3@3",
		parts:   map[string]string{"n1": "WAIT=30 node", "n2": "WAIT=30 node", "n3": "node &"},
		symptom: shows("n2 is the new"),
	},
	"bully: a fresh election on every ELECTION": {
		submission: "python-bully", edits: []edit{{`tell([sender], "OK")`, `tell([sender], "OK"), tell(better, "ELECTION")`}}, nodes: "n1 n2 n3",
		parts:   map[string]string{"n1": "say n2 'ELECTION n1'; until_heard OK; sleep 1", "n2": "WAIT=99 node &", "n3": "until_heard ELECTION"},
		symptom: twice("n2 -> n3: ELECTION"),
	},

	"all-the-way: a sleeper drops the id that woke it": {
		submission: "python-all-the-way", edits: []edit{{"        awake = True\n", "        awake = True\n        send(NEXT, f'{ME} 1', DEADLINE)\n        continue\n"}},
		nodes: "n1 n2 n3", symptom: hangs,
	},
	"all-the-way: the count leaves out the node's own id": {
		submission: "python-all-the-way", edits: []edit{{"seen = {ME}", "seen = set()"}}, nodes: "n1 n2 n3", symptom: hangs,
	},
	"all-the-way: deciding as soon as the own id is back": {
		submission: "python-all-the-way", edits: []edit{{"len(seen) != size", "size is None"}},
		nodes: "n1 n9 n2", parts: overtakes, symptom: shows("n2 is now"),
	},
	"all-the-way: exiting with ids still to pass on": {
		submission: "python-all-the-way", edits: []edit{{"    seen.add(name)\n", "    seen.add(name)\n    if len(seen) == size:\n        break\n"}},
		nodes: "n1 n9 n2", parts: overtakes, symptom: lacks("n1 -> n9: n9 3"),
	},

	"controlled-distance: a distance of 2^(i + 1)": {
		submission: "python-controlled-distance", edits: []edit{{"stage - 1", "stage + 1"}}, nodes: "n1 n2 n3", symptom: shows("FORTH n1 4"),
	},
	"controlled-distance: a defeated node turns follower": {
		submission: "python-controlled-distance", edits: []edit{{`    if word == "BACK" and`, "    if state == 'defeated':\n        continue\n    if word == \"BACK\" and"}},
		nodes: "n1 n2 n3", symptom: hangs,
	},
	"controlled-distance: a defeated node relays blindly": {
		submission: "python-controlled-distance",
		edits:      []edit{{"    elif number(name) >", "    elif state == 'defeated':\n        send(NEIGHBOUR[way], f'FORTH {name} {left} {way}')\n    elif number(name) >"}},
		nodes:      "n2 n1",
		parts:      map[string]string{"n2": "deaf; say n1 'FORTH n2 1 forward'; say n1 'FORTH n2 2 forward'; say n1 'NOTIFY n2 0 forward'"},
		symptom:    shows("n1 -> n2: FORTH n2 2"),
	},
	"controlled-distance: the winner stays a candidate": {
		submission: "python-controlled-distance", edits: []edit{{`state = "leader"`, "pass"}}, nodes: "n2 n1",
		parts:   map[string]string{"n1": "deaf; say n2 'FORTH n2 1 forward'; say n2 'FORTH n2 1 backward'; say n2 'NOTIFY n2 0 forward'"},
		symptom: twice("n2 -> n1: NOTIFY"),
	},
	"controlled-distance: a relayed FORTH loses its direction": {
		submission: "python-controlled-distance", edits: []edit{{"{int(left) - 1} {way}", "{int(left) - 1}"}}, nodes: "n1 n2 n3",
		symptom: shows(`: FORTH n3 1\n`),
	},
	"controlled-distance: the next stage on one BACK": {
		submission: "python-controlled-distance", edits: []edit{{"backs == 2", "backs == 1"}}, nodes: "n2 n1",
		parts:   map[string]string{"n1": "deaf; say n2 'BACK n2 0 forward'; say n2 'NOTIFY n2 0 forward'"},
		symptom: shows("FORTH n2 2"),
	},
}

// play runs a scene. The submission gives up at the deadline, in seconds.
func (s scene) play(t *testing.T, edits []edit, deadline int) string {
	rig.Need(t, python)
	dir := ringDir(t, strings.Fields(s.nodes)...)
	submit(t, dir, s.submission, edits...)
	script := fmt.Sprintf("export WAIT=2 DEADLINE=%d PATH=/usr/bin:$PATH\n%scase $(hostname) in\n", deadline, stage)
	for host, part := range s.parts {
		script += host + ") " + part + "\n;;\n"
	}
	script += "*) node ;;\nesac 2>&1"
	p := start(t, dir, slices.Concat([]string{"run", "-v"}, strings.Fields(s.faults), []string{"sh", "-c", script})...)
	if p.End() > 1 || !strings.Contains(p.Notes(), " -> ") {
		t.Fatal(p)
	}
	return p.Out() + p.Notes()
}

func TestRunShowsMistakesOfTheManual(t *testing.T) {
	t.Parallel()
	all := together{t: t}
	defer all.group.Wait()
	for name, s := range scenes {
		all.run(name, func(t *testing.T) {
			output := s.play(t, nil, 60)
			if s.symptom(output) || strings.Contains(output, "Traceback") {
				t.Errorf("the sound script goes wrong:\n%s", output)
			}
			output = s.play(t, s.edits, 7)
			if !s.symptom(output) {
				t.Errorf("the mistake does not show:\n%s", output)
			}
		})
	}
}

func TestLeavingOutNotifyFails(t *testing.T) {
	t.Parallel()
	g := gradeCorpus(t, "bash-ncat", ncat, []edit{{`echo "notify $me" >&4`, "sleep 60"}}, "--timeout", "2", "--only", "ends")
	names, _ := failures(g, grade.Required)
	wantIn(t, names, "ends")
}
