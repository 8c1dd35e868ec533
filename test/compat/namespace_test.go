package compat

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"ringcat/test/rig"
)

const insideVariable = "COMPAT_INSIDE_NAMESPACES"

// isolated runs the calling test again, as root of private mount and network
// namespaces. It reports true there, and false in the test outside, which must
// then return.
func isolated(t *testing.T) bool {
	if os.Getenv(insideVariable) != "" {
		return true
	}
	rig.NeedNamespaces(t)
	command := rig.Unshared(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	inner := exec.Command(command[0], command[1:]...)
	inner.Env = append(os.Environ(), insideVariable+"=1")
	out, err := inner.CombinedOutput()
	if err == nil && strings.Contains(string(out), "--- SKIP: "+t.Name()+" ") {
		t.Skipf("%s", out)
	}
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+" ") {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

// run runs a script that has to succeed.
func run(t *testing.T, script string) {
	t.Helper()
	if out, err := exec.Command("sh", "-ec", script).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}
