//go:build linux

package lab

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ringcat/test/rig"
)

// onFirst makes the rest of a script run on the host a alone.
const onFirst = `[ "$HOSTNAME" = a ] || exit 0; `

// Each script goes only a little past its limit, so that a broken guard harms nothing.
func TestRunawayIsCutOff(t *testing.T) {
	t.Parallel()
	rig.Need(t, "bash", "nc.openbsd")
	for name, c := range map[string]struct{ script, reason string }{
		"forks":      {onFirst + "for i in {1..350}; do sleep 60 & done; wait", "ran more than 300 processes"},
		"fills":      {onFirst + "head -c 150M /dev/zero >big", "wrote more than 64 MiB"},
		"many files": {onFirst + "cd /tmp; seq 11000 | xargs touch 2>/dev/null", "or 5000 files"},
		"prints":     {onFirst + "yes 'a line of output' | head -c 3M", "printed more than 1 MiB"},
		"floods": {
			`[ "$HOSTNAME" = a ] || exec nc.openbsd -l 50001 >/dev/null; until seq 11000 >/dev/tcp/b/50001; do sleep 0.05; done; sleep 60`,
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
	command := slices.Concat(ringlab, []string{"run", "--sandbox", "--trace", "trace", "--timeout", "100", "bash", "-c", script})
	wantIn(t, wantStatus(t, rig.Start(t, ringDir(t, "a", "b"), command...), 1).Notes(), reason)
}

func TestSandboxSeesAndChangesOnlyItsCopy(t *testing.T) {
	t.Parallel()
	forEachUser(t, func(t *testing.T, ringlab ...string) {
		dir, outside, tools, out := ringDir(t, "a"), openDir(t), openDir(t), openDir(t)
		rig.Write(t, outside, "marks", "private")
		rig.Write(t, dir, "hidden", "private")
		rig.Write(t, dir, "try.sh",
			`try() { if (eval "$2") >/dev/null 2>&1; then echo "can $1"; else echo "cannot $1"; fi; }`,
			`try 'read outside' 'cat `+outside+`/marks'`,
			`try 'write outside' 'touch `+outside+`/new'`,
			`try 'follow a link out' 'cat link'`,
			`try 'read what is hidden' 'cat hidden'`,
			`try 'take an address' '/sbin/ip address add 10.77.0.9/32 dev eth0'`,
			`try 'write a tool' 'touch /tools/1/new'`,
			`try 'make tools writable' 'mount -o remount,bind,rw /tools/1'`,
			`try 'make a namespace' 'unshare --user true'`,
			`try 'see the environment' '[ "$SECRET" ]'`,
			`try 'change its copy' 'rm -r folder && mkdir folder && echo >>try.sh && mv kept moved'`,
			`try 'write at home' 'touch ~/new /tmp/new /dev/shm/new /var/tmp/new'`,
			`echo "writable:" $(awk '{ mode[$2] = $4 } END { for (m in mode) if (mode[m] ~ /^rw/ && m !~ "^/(tmp|etc)/") print m }' /proc/self/mounts | sort)`,
			`echo "powers:" $(awk '/^(CapPrm|CapEff|CapAmb|NoNewPrivs)/ { print $2 + 0 }' /proc/self/status)`,
			`echo "limits: $(ulimit -Hu) $((EUID > 0))"`,
			`ln -s `+outside+`/marks result`)
		rig.Check(t, os.Symlink(filepath.Join(outside, "marks"), filepath.Join(dir, "link")))
		rig.Check(t, os.Mkdir(filepath.Join(dir, "folder"), 0o755))
		rig.Write(t, dir, "folder/file")
		rig.Write(t, dir, "kept")
		before := listing(t, dir, outside, tools)

		options := []string{"run", "--sandbox", "--tools", tools, "--hide", "hidden", "--out", out, "bash", "try.sh"}
		wantStatus(t, rig.Start(t, dir, slices.Concat([]string{"env", "SECRET=1"}, ringlab, options)...), 0)
		want(t, "the script", rig.Read(t, out, "a/stdout"), `cannot read outside
cannot write outside
cannot follow a link out
cannot read what is hidden
cannot take an address
cannot write a tool
cannot make tools writable
cannot make a namespace
cannot see the environment
can change its copy
can write at home
writable: /dev/shm /home/student /home/student/.config/ringcat /tmp /var/tmp /work
powers: 0 0 0 1
limits: 1000 1
`)
		want(t, "the files outside", listing(t, dir, outside, tools), before)
		if kept := listing(t, out); strings.Contains(kept, "result") {
			t.Errorf("a link was kept, or followed:\n%s", kept)
		}
	})
}

// listing is the name and checksum of everything in some folders.
func listing(t *testing.T, dirs ...string) string {
	find := slices.Concat([]string{"find"}, dirs, []string{"-print", "-type", "f", "-exec", "cksum", "{}", ";"})
	return wantStatus(t, rig.Start(t, "/", find...), 0).Out()
}
