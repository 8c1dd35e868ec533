package failover

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"ringcat/internal/failover/node"
)

var member = membership{Name: "n1", Nodes: []string{"n1", "n2", "n3"}}

// savedState is the content of testdata/state-version1.
var savedState = &node.State{
	Serials:  []uint64{11, 22, 0},
	RaftTerm: 6,
	Vote:     2,
	Index:    9,
	Applied:  node.Entry{RaftTerm: 5, Grant: node.Grant{Term: 4, Holder: 1, Lease: 10 * time.Second}},
	Log:      []node.Entry{{RaftTerm: 6}, {RaftTerm: 6, Grant: node.Grant{Term: 5, Holder: 2, Lease: time.Second, Pause: time.Second}}},
	Stopped:  4,
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func version1(t *testing.T) string {
	content, err := os.ReadFile("testdata/state-version1")
	check(t, err)
	return string(content)
}

// openContent opens a state file with this content, and wants a refusal to leave it alone.
func openContent(t *testing.T, dir, content string, who membership) (*node.State, error) {
	t.Helper()
	path := filepath.Join(dir, who.Name+stateSuffix)
	check(t, os.WriteFile(path, []byte(content), 0o666))
	file, state, err := openState(dir, who)
	if err == nil {
		file.close()
	}
	after, _ := os.ReadFile(path)
	if string(after) != content {
		t.Fatalf("opening\n%s\nchanged it to\n%s", content, after)
	}
	return state, err
}

func TestVersion1IsReadAndWrittenUnchanged(t *testing.T) {
	state, err := openContent(t, t.TempDir(), version1(t), member)
	check(t, err)
	if !reflect.DeepEqual(state, savedState) {
		t.Errorf("got %+v", state)
	}
}

func TestEveryTornOrAlteredFileIsRefused(t *testing.T) {
	dir := t.TempDir()
	whole := version1(t)
	for place := range len(whole) {
		altered := []byte(whole)
		altered[place] ^= 1
		for _, content := range []string{whole[:place], string(altered)} {
			_, err := openContent(t, dir, content, member)
			if !errors.As(err, &BadState{}) || !strings.Contains(err.Error(), "hint:") {
				t.Fatalf("%q gave %v", content, err)
			}
		}
	}
}

func TestAForeignFileIsNamed(t *testing.T) {
	for want, who := range map[string]membership{
		`belongs to the node "n1"`:  {"n2", member.Nodes},
		`when they were "n1 n2 n3"`: {"n1", []string{"n1", "n2", "n4"}},
	} {
		if _, err := openContent(t, t.TempDir(), version1(t), who); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	newer := strings.Replace(version1(t), "state 1", "state 2", 1)
	if _, err := openContent(t, t.TempDir(), newer, member); err == nil || !strings.Contains(err.Error(), "use the newer ringlead") {
		t.Errorf("a newer version gave %v", err)
	}
}

func TestTwoNodesCannotShareAFile(t *testing.T) {
	dir := t.TempDir()
	first, _, err := openState(dir, member)
	check(t, err)
	check(t, first.save(savedState))
	if _, _, err := openState(dir, member); err == nil || !strings.Contains(err.Error(), "in use by another node") {
		t.Errorf("a second node got %v", err)
	}
	first.close()
	second, state, err := openState(dir, member)
	check(t, err)
	second.close()
	if !reflect.DeepEqual(state, savedState) {
		t.Errorf("got %+v", state)
	}
}
