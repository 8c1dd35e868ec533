package files

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestANewRunRemovesOnlyAbandonedFolders(t *testing.T) {
	ended := exec.Command("true")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	parent := t.TempDir()
	stays := map[string]bool{
		fmt.Sprintf("ringcat.%d.%08x.1", ended.Process.Pid, placeOfProcesses()):   false,
		fmt.Sprintf("ringcat.%d.%08x.1", os.Getpid(), placeOfProcesses()):         true,
		fmt.Sprintf("ringcat.%d.%08x.1", ended.Process.Pid, placeOfProcesses()+1): true, // another host's
		"ringcat.notes": true,
	}
	for name := range stays {
		if err := os.Mkdir(filepath.Join(parent, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	_, err := MakePrivateDir(filepath.Join(parent, "ringcat.1.XXXXXX"))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(parent, name)); (err == nil) != want {
			t.Errorf("%s: want stays = %v", name, want)
		}
	}
}
