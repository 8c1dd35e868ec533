package election

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs each file of testdata in a folder of its own, with a copy of the script.
func TestScripts(t *testing.T) {
	script, err := os.ReadFile("homework4.sh")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			return os.WriteFile(filepath.Join(env.WorkDir, "homework4.sh"), script, 0o755)
		},
	})
}
