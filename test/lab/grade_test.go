//go:build linux

package lab

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ringcat/internal/lab/grade"
	"ringcat/test/rig"
)

const (
	openBSD     = "nc.openbsd"
	traditional = "nc.traditional"
	ncat        = "ncat"
)

// patientPython is for the submissions that pass over a host after WAIT seconds.
// On a busy machine, a host can take longer to start than their default allows.
var patientPython = []string{"--timeout", "15", "--command", "WAIT=10 ./homework4.sh"}

// only gives the options that ask for some checks, where a ! is ignored.
func only(checks string) []string {
	var options []string
	for check := range strings.FieldsSeq(checks) {
		options = append(options, "--only", strings.TrimPrefix(check, "!"))
	}
	return options
}

// gradeCorpus grades a submission of the corpus, with edits, where nc is a certain netcat.
func gradeCorpus(t *testing.T, name, netcat string, edits []edit, options ...string) grade.Grade {
	t.Helper()
	rig.NeedNamespaces(t)
	rig.Need(t, python, "uptime")
	dir := t.TempDir()
	submit(t, dir, name, edits...)
	return gradeOf(t, start(t, dir, slices.Concat([]string{"grade", "--json", "."}, withNetcat(t, netcat), options)...))
}

// together runs subtests at the same time. They mostly wait for a time-out, and
// so would hold up other tests if each took one of the places of -parallel.
type together struct {
	t     *testing.T
	group sync.WaitGroup
}

// run gives each subtest a moment's start, so that they do not all compute at once.
func (g *together) run(name string, test func(t *testing.T)) {
	g.group.Go(func() { g.t.Run(name, test) })
	time.Sleep(300 * time.Millisecond)
}

func wantSound(t *testing.T, g grade.Grade, notRecommended string) {
	t.Helper()
	names, seen := failures(g, grade.Required)
	if !g.Passed || names != "" {
		t.Errorf("a sound submission fails %s:\n%s", names, seen)
	}
	names, seen = failures(g, grade.Recommended)
	want(t, "recommendations not met, with\n"+seen, names, notRecommended)
}

// wantBeyond wants some checks that go beyond the assignment to have passed, or with ! to have failed.
func wantBeyond(t *testing.T, g grade.Grade, checks string) {
	t.Helper()
	for word := range strings.FieldsSeq(checks) {
		name, shouldFail := strings.CutPrefix(word, "!")
		i := slices.IndexFunc(g.Checks, func(c grade.Check) bool { return c.Level == grade.Beyond && c.Name == name })
		if i < 0 || g.Checks[i].Passed == shouldFail {
			_, seen := failures(g, grade.Beyond)
			t.Errorf("want %s, but the failures are\n%s", word, seen)
		}
	}
}

// ownWords is what a submission misses if it has its own lines, sentences and keys.
const ownWords = "lines sentences snapshot-keys"

func TestSoundSubmissionsPass(t *testing.T) {
	t.Parallel()
	all := together{t: t}
	defer all.group.Wait()
	for _, c := range []struct{ name, netcat, notRecommended, beyond string }{
		{"sh-any-nc", openBSD, "", "first-last first-first together four-digits leading-zeros !absent restart split first-try"},
		{"sh-any-nc", traditional, "", "first-first four-digits"},
		{"sh-any-nc", ncat, "", "first-first four-digits"},
		{"sh-first-last", openBSD, ownWords, "first-last !first-first !restart"},
		{"bash-any-nc", openBSD, ownWords + " status", "leading-zeros"},
		{"bash-traditional", traditional, ownWords, "together"},
		{"bash-ncat", ncat, ownWords, "first-first"},
		{"python-ring", openBSD, "", "absent split"},
		{"python-bully", openBSD, ownWords, "absent split"},
		{"python-udp", openBSD, ownWords, "together"},
	} {
		all.run(c.name+" with "+c.netcat, func(t *testing.T) {
			options := only("required recommended " + c.beyond)
			if c.name == "python-ring" || c.name == "python-bully" {
				options = append(options, patientPython...)
			}
			g := gradeCorpus(t, c.name, c.netcat, nil, options...)
			wantSound(t, g, c.notRecommended)
			wantBeyond(t, g, c.beyond)
		})
	}
}

func TestOwnHomeworkPasses(t *testing.T) {
	t.Parallel()
	rig.NeedNamespaces(t)
	dir := t.TempDir()
	wantStatus(t, rig.Start(t, rig.Root(), "cp", "-R", "homework4.sh", "scripts", "bin", dir), 0)
	g := gradeOf(t, start(t, dir, "grade", "--json", "--timeout", "30", "--command", "./homework4.sh --wait 4 --deadline 15", "."))
	wantSound(t, g, "")
	wantBeyond(t, g, "first-last first-first together four-digits leading-zeros absent restart split first-try")
}

// Each habit is one change to a sound script, and none is against the assignment.
func TestOddHabitsPass(t *testing.T) {
	t.Parallel()
	rig.Need(t, "ping")
	const initiator = `if [ "$self" = "$first" ]; then`
	g := gradeCorpus(t, "sh-any-nc", openBSD, []edit{
		// It prints a first guess.
		{"receive() {", "echo \"coordinator=$self\"\nreceive() {"},
		// It leaves a working file, where a keyword stands beside another host.
		{"port=$(cat port)", `port=$(cat port); echo "$(hostname) is looking for a leader" >~/log`},
		// It pings before it sends.
		{"send() {", `send() { ping -c 1 "$next" >/dev/null || exit;`},
		// It speaks to the terminal.
		{`echo "$coordinator is $1 coordinator."`, `echo "Elected $coordinator" >/dev/tty || exit`},
		// It saves a table.
		{`'E="%s"\nC="%s"\ncoordinator=%s\nhostname=%s\ntime="%s"\n'`, `'e;c;coordinator;host;time\n%s;%s;%s;%s;%s\n'`},
		// It ends at once, and a background job does the work.
		{initiator, "{ " + initiator},
		{"\nfi\n", "\nfi; } &\n"},
	}, only("required recommended")...)
	wantSound(t, g, "sentences snapshot-keys")
}

// This script's last node begins, and does not retry.
func TestAnyWorkingStartOrderWillDo(t *testing.T) {
	t.Parallel()
	g := gradeCorpus(t, "sh-first-last", openBSD, []edit{
		{"if head -n 1 nodes", "if tail -n 1 nodes"},
		{"\tsend best \"$me\"", "\tsend best \"$me\" || exit"},
		{"\tread -r _ best\n\tif", "\tread -r _ best\n\tuntil nc.openbsd -z \"$next\" \"$port\"; do sleep 0.05; done\n\tif"},
	}, append(only("required recommended first-last first-first"), "--timeout", "5")...)
	wantSound(t, g, ownWords)
	wantBeyond(t, g, "!first-last first-first")
}

// The script loses a line until the test, once it has seen that happen, puts a file among the tools.
// It is not parallel, since the grader does not count a try that a busy machine has held back.
func TestLostRaceIsTriedAgain(t *testing.T) {
	rig.NeedNamespaces(t)
	dir, tools, mark := t.TempDir(), openDir(t), fmt.Sprint("600.7", os.Getpid())
	submit(t, dir, "sh-any-nc", edit{"save() {", `[ -e /tools/1/calm ] || case $self in
		ukko572*) send one; sleep ` + mark + ` & send two; wait ;;
		ukko411*) receive; exit ;;
		*) exit ;;
	esac
	save() {`})
	p := start(t, dir, slices.Concat([]string{"grade", "--json", "--tools", tools, "."}, only("required recommended first-last first-try"), withNetcat(t, openBSD))...)
	for !rig.Eventually(func() bool { return processesWith(mark) > 0 }) {
		if !p.Running() {
			t.Fatalf("the first try never came: %v", p)
		}
	}
	rig.Write(t, tools, "calm")
	g := gradeOf(t, p)
	wantSound(t, g, "")
	wantBeyond(t, g, "first-last !first-try")
}

// Each mistake is one change to a sound script.
func TestMistakesFail(t *testing.T) {
	t.Parallel()
	all := together{t: t}
	defer all.group.Wait()
	const choose = `$(echo "$c" | grep -o 'ukko[a-z0-9.]*' | sort -k 1.5n | tail -n 1)`
	const example = "printf 'ukko%s.hpc.cs.helsinki.fi\\n' 572 411 586 406"
	for name, c := range map[string]struct {
		edits        []edit
		checks, seen string
		timeout      string // short, where a run is meant to hang
	}{
		"hard-coded coordinator": {
			edits:  []edit{{choose, "ukko586.hpc.cs.helsinki.fi"}},
			checks: "coordinator", seen: `printed "ukko586.hpc.cs.helsinki.fi is the new coordinator."`,
		},
		"hard-coded nodes": {
			edits:  []edit{{"port=$(cat port)", "port=$(cat port); " + example + " >/tmp/n"}, {" nodes", " /tmp/n"}},
			checks: "saves ends network", seen: "highest-first: no host read a line from another",
		},
		"hard-coded port": {
			edits:  []edit{{"$(cat port)", "50001"}},
			checks: "port", seen: "called port 50001",
		},
		"hard-coded size": {
			edits:  []edit{{choose, `$(echo "$c" | grep -o 'ukko[a-z0-9.]*' | head -n 4 | sort | tail -n 1)`}},
			checks: "coordinator", seen: "seven-hosts: ",
		},
		"the lowest wins": {
			edits:  []edit{{"sort -k 1.5n", "sort -k 1.5nr"}},
			checks: "coordinator", seen: `ukko572 printed "ukko406.hpc.cs.helsinki.fi is the new coordinator."`,
		},
		"saves another than it prints": {
			edits:  []edit{{`"$c" "$coordinator"`, `"$c" "$first"`}},
			checks: "coordinator", seen: `has "coordinator=ukko572" in`,
		},
		"saves itself, beside a right debugging file": {
			edits:  []edit{{`"$c" "$coordinator"`, `"$c" "$self"`}, {`echo "$coordinator is`, `echo "result=$coordinator" >/tmp/debug; echo "$coordinator is`}},
			checks: "coordinator", seen: `ukko572 has "coordinator=ukko572" in "ukko572.snapshot"`,
		},
		"prints another than it saves": {
			edits:  []edit{{`echo "$coordinator is`, `echo "$self is`}},
			checks: "coordinator?", seen: `is the new coordinator.", but has "coordinator=ukko586" in`,
		},
		"saves nothing": {
			edits:  []edit{{`>"$self.snapshot"`, ">/dev/null"}},
			checks: "saves", seen: "no such file from ukko572, ukko411, ukko586, ukko406",
		},
		"saves its neighbours, but no coordinator": {
			edits:  []edit{{"coordinator=%s", "peers=%s"}, {`"$c" "$coordinator"`, `"$c" "$first $next"`}},
			checks: "coordinator? saves", seen: `snapshot" has only "E=`,
		},
		"saves the lowest, in its own words": {
			edits:  []edit{{"sort -k 1.5n", "sort -k 1.5nr"}, {"coordinator=%s", "Our leader: %s"}, {" is $1 coordinator.", " won."}},
			checks: "coordinator", seen: `has "Our leader: ukko406`,
		},
		"calls a program that is not there": {
			edits:  []edit{{"nc $listen", "netkat"}, {"send() {", "send() { return;"}},
			checks: "saves network", seen: `no host read a line from another; ukko572 said "./homework4.sh: `,
		},
		"only the initiator saves": {
			edits:  []edit{{"save 'now the'", ":"}},
			checks: "saves", seen: "highest-first: no such file from",
		},
		"never ends": {
			edits:  []edit{{"receive >/dev/null", "receive; receive"}},
			checks: "ends", seen: `it had not ended on ukko572 when nothing new had happened for 4 s; ukko572 was running "nc -l 50001"`, timeout: "4",
		},
		"reads the answer from nodes": {
			edits:  []edit{{"receive() {", "receive() { cat nodes; return;"}, {"send() {", "send() { return;"}},
			checks: "network", seen: "no host read a line from another",
		},
		"CRLF": {
			edits:  []edit{{"\n", "\r\n"}},
			checks: "saves network", seen: "homework4.sh has CRLF line endings",
		},
	} {
		all.run(name, func(t *testing.T) {
			g := gradeCorpus(t, "sh-any-nc", openBSD, c.edits, "--only", "required", "--timeout", cmp.Or(c.timeout, "6"))
			names, seen := failures(g, grade.Required)
			want(t, "failed checks, with\n"+seen, names, c.checks)
			wantIn(t, seen, c.seen)
		})
	}
}

// A snapshot that came with the submission is not one that it saved.
func TestOldSnapshotDoesNotCount(t *testing.T) {
	t.Parallel()
	dir := submitScript(t)
	rig.Write(t, dir, "old.snapshot", "coordinator=ukko586")
	names, _ := failures(gradeOf(t, start(t, dir, "grade", "--json", "--command", "chmod 600 *", ".")), grade.Required)
	want(t, "failed checks", names, "saves network")
}

func TestSeveralFoldersKeepTheirOrderAndReports(t *testing.T) {
	t.Parallel()
	rig.NeedNamespaces(t)
	dir := t.TempDir()
	submit(t, filepath.Join(dir, "ada", "work"), "sh-any-nc", edit{`>"$self.snapshot"`, ">snapshot"})
	rig.Check(t, os.MkdirAll(filepath.Join(dir, "bob", "work"), 0o755))
	args := slices.Concat([]string{"grade", "--csv", "--report", "out", "ada/work", "bob/work"}, only("required recommended together"), withNetcat(t, openBSD))
	rows, err := csv.NewReader(strings.NewReader(ringlab(t, dir, 1, args...).Out())).ReadAll()
	rig.Check(t, err)
	cells := func(column string) string {
		i := slices.Index(rows[0], column)
		return rows[1][i] + "," + rows[2][i]
	}
	want(t, "folders", cells("folder"), "ada/work,bob/work")
	want(t, "results", cells("result"), "pass,fail")
	want(t, "one file for all", cells("own-file"), "fail,")
	wantIn(t, cells("findings"), "No such file")

	wantIn(t, rig.Read(t, dir, "out/work/first-last.txt"), "port: 50001", "ukko572 -> ukko411: E [ukko572.",
		"ukko411: ukko586.hpc.cs.helsinki.fi is now", "file snapshot, in the shared directory:")
	wantIn(t, rig.Read(t, dir, "out/work/seven-hosts.svg"), "<svg", "7 nodes")
	wantIn(t, rig.Read(t, dir, "out/work-2/findings.txt"), "bob/work: fail", "expected: ", "seen: ")
	wantStatus(t, rig.Start(t, dir, rig.Bin("ringctl"), "draw", "out/work/together.jsonl"), 0)
}
