//go:build linux

package lab

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ringcat/internal/lab/grade"
	"ringcat/test/rig"
)

// onFirst makes the rest of a script run on the example's first host alone.
const onFirst = `[ "$HOSTNAME" = ukko572 ] || exit 0; `

// Each script goes only a little past its limit, so that a broken guard harms nothing.
func TestRunawayIsCutOff(t *testing.T) {
	t.Parallel()
	rig.Need(t, "nc.openbsd")
	for name, c := range map[string]struct{ script, reason string }{
		"forks":      {onFirst + "for i in {1..350}; do sleep 60 & done; wait", "ran more than 300 processes"},
		"fills":      {onFirst + "head -c 300M /dev/zero >big", "wrote more than 64 MiB"},
		"many files": {onFirst + "cd /tmp; seq 21000 | xargs touch 2>/dev/null", "or 5000 files"},
		"prints":     {onFirst + "yes 'a line of output' | head -c 3M", "printed more than 1 MiB"},
		"floods": {
			`[ "$HOSTNAME" = ukko572 ] || exec nc.openbsd -l 50001 >/dev/null; seq 20000 >/dev/tcp/ukko411/50001; sleep 60`,
			"sent more than 10000 messages",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			forEachUser(t, func(t *testing.T, ringlab ...string) { wantCutOff(t, c.script, c.reason, ringlab...) })
		})
	}
}

func wantCutOff(t *testing.T, script, reason string, ringlab ...string) {
	p := rig.Start(t, submitScript(t, script), append(ringlab, "grade", "--json", "--timeout", "100", ".")...)
	names, seen := failures(gradeOf(t, p), grade.Required)
	want(t, "failed checks", names, "limits")
	wantIn(t, seen, reason)
}

func TestSubmissionSeesAndChangesOnlyItsCopy(t *testing.T) {
	t.Parallel()
	forEachUser(t, func(t *testing.T, ringlab ...string) {
		outside, tools, reports := openDir(t), openDir(t), openDir(t)
		rig.Write(t, outside, "marks", "private")
		dir := submitScript(t, onFirst,
			`try() { if (eval "$2") >/dev/null 2>&1; then echo "can $1"; else echo "cannot $1"; fi; }`,
			`try 'read outside' 'cat `+outside+`/marks'`,
			`try 'write outside' 'touch `+outside+`/new'`,
			`try 'follow a link out' 'cat link'`,
			`try 'write a tool' 'touch /tools/1/new'`,
			`try 'make tools writable' 'mount -o remount,bind,rw /tools/1'`,
			`try 'make a namespace' 'unshare --user true'`,
			`try 'see the environment' '[ "$SECRET" ]'`,
			`try 'change its copy' 'rm -r folder && mkdir folder && echo >>homework4.sh && mv kept moved'`,
			`try 'write at home' 'touch ~/new /tmp/new /dev/shm/new /var/tmp/new'`,
			`echo "writable:" $(awk '{ mode[$2] = $4 } END { for (m in mode) if (mode[m] ~ /^rw/ && m !~ "^/(tmp|etc)/") print m }' /proc/self/mounts | sort)`,
			`echo "powers:" $(awk '/^(CapPrm|CapEff|CapAmb|NoNewPrivs)/ { print $2 + 0 }' /proc/self/status)`,
			`echo "limits: $(ulimit -Hu) $(ulimit -Hd) $((EUID > 0))"`,
			`echo "routes:" $(awk 'NR > 1 { print $2 }' /proc/net/route)`,
			`ln -s `+outside+`/marks result`)
		rig.Check(t, os.Symlink(filepath.Join(outside, "marks"), filepath.Join(dir, "link")))
		rig.Check(t, os.Symlink(filepath.Join(outside, "marks"), filepath.Join(dir, "port")))
		rig.Check(t, os.Mkdir(filepath.Join(dir, "folder"), 0o755))
		rig.Write(t, dir, "folder/file")
		rig.Write(t, dir, "kept")
		before := listing(t, dir, outside, tools)

		command := slices.Concat([]string{"env", "SECRET=1"}, ringlab, []string{"grade", "--tools", tools, "--report", reports, "."})
		wantStatus(t, rig.Start(t, dir, command...), 1)
		log := rig.Read(t, filepath.Join(reports, filepath.Base(dir)), "first-last.txt")
		said := strings.Join(regexp.MustCompile(`(?m)ukko572: .*\n`).FindAllString(log, -1), "")
		want(t, "the script", strings.ReplaceAll(said, "ukko572: ", ""), `cannot read outside
cannot write outside
cannot follow a link out
cannot write a tool
cannot make tools writable
cannot make a namespace
cannot see the environment
can change its copy
can write at home
writable: /dev/shm /home/student /tmp /var/tmp /work
powers: 0 0 0 1
limits: 1000 1048576 1
routes: 0000400A
`)
		want(t, "the files outside", listing(t, dir, outside, tools), before)
		if strings.Contains(log, "private") {
			t.Errorf("the report followed a link:\n%s", log)
		}
	})
}

// listing is the name and checksum of everything in some folders.
func listing(t *testing.T, dirs ...string) string {
	find := slices.Concat([]string{"find"}, dirs, []string{"-print", "-type", "f", "-exec", "cksum", "{}", ";"})
	return wantStatus(t, rig.Start(t, "/", find...), 0).Out()
}
