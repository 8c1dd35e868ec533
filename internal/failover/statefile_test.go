package failover

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"ringcat/internal/common/cli"
	"ringcat/internal/failover/node"
)

var threeNodes = []node.Member{{Name: "n3", Address: "c:1"}, {Name: "n1", Address: "a:1"}, {Name: "n2", Address: "b:1"}}

// stateOfVersion1 is what testdata/state-version1 holds.
func stateOfVersion1() *node.State {
	s := node.NewState("n1", threeNodes, 11)
	s.Met = []node.Acquaintance{{ID: 2, Serial: 22}}
	s.RaftTerm = 6
	s.Vote = 2
	s.Index = 9
	s.Applied.RaftTerm = 5
	s.Applied.Grant = node.Grant{Term: 4, Holder: "n2", Lease: 10 * time.Second}
	s.Log = []node.Entry{{RaftTerm: 6}, {RaftTerm: 6, Grant: node.Grant{Term: 5, Holder: "n3", Lease: time.Second, Pause: time.Second}}}
	s.Stopped = 4
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sample(t *testing.T, version string) string {
	content, err := os.ReadFile("testdata/state-version" + version)
	check(t, err)
	return string(content)
}

// openContent opens a state file with this content, and wants a refusal to leave it alone.
func openContent(t *testing.T, dir, content, self string, nodes []node.Member) (*node.State, error) {
	t.Helper()
	path := filepath.Join(dir, self+stateSuffix)
	check(t, os.WriteFile(path, []byte(content), 0o666))
	file, state, err := openState(dir, self, nodes)
	if err == nil {
		file.close()
	} else if after, _ := os.ReadFile(path); string(after) != content {
		t.Fatalf("refusing\n%s\nchanged it to\n%s", content, after)
	}
	return state, err
}

// The older program refuses the new file, so it cannot go on from a vote that is out of date.
func TestVersion1IsMigratedWithItsTermAndVote(t *testing.T) {
	longer := append([]node.Member{{Name: "n0"}}, threeNodes...)
	for _, nodes := range [][]node.Member{threeNodes, longer} {
		dir := t.TempDir()
		state, err := openContent(t, dir, sample(t, "1"), "n1", nodes)
		check(t, err)
		if !reflect.DeepEqual(state, stateOfVersion1()) || state.ID != 1 {
			t.Errorf("got %+v", state)
		}
		if saved, _ := os.ReadFile(filepath.Join(dir, "n1.raft")); string(saved) != sample(t, "2") {
			t.Errorf("it was saved as\n%s", saved)
		}
	}
}

func TestVersion2IsRead(t *testing.T) {
	state, err := openContent(t, t.TempDir(), sample(t, "2"), "n1", threeNodes)
	check(t, err)
	if !reflect.DeepEqual(state, stateOfVersion1()) {
		t.Errorf("got %+v", state)
	}
}

func TestEveryTornOrAlteredFileIsRefused(t *testing.T) {
	for _, whole := range []string{sample(t, "1"), sample(t, "2")} {
		for place := range len(whole) {
			altered := []byte(whole)
			altered[place] ^= 1
			for _, content := range []string{whole[:place], string(altered)} {
				if _, err := decodeRecord(lastSave([]byte(content)), threeNodes); err == nil || !strings.Contains(err.Error(), "hint:") {
					t.Fatalf("%q gave %v", content, err)
				}
			}
		}
	}
}

// A crash may cut an appended save short at any byte.
func TestTheLastWholeSaveCounts(t *testing.T) {
	dir := t.TempDir()
	file, state, err := openState(dir, "n1", threeNodes)
	check(t, err)
	defer file.close()
	var before, after []byte
	for state.RaftTerm < 2*maxAppends {
		state.RaftTerm++
		check(t, file.save(state))
		before = after
		after, err = os.ReadFile(file.path)
		check(t, err)
	}
	if saves := strings.Count(string(after), stateMagic); saves < 2 || saves > maxAppends+1 {
		t.Fatalf("the file has %d saves", saves)
	}
	for length := len(before); length <= len(after); length++ {
		want := state.RaftTerm - 1
		if length == len(after) {
			want++
		}
		saved, err := decodeRecord(lastSave(after[:length]), threeNodes)
		if err != nil || saved.State.RaftTerm != want {
			t.Fatalf("%d of %d bytes gave %+v, %v", length, len(after), saved.State, err)
		}
	}
	after[len(after)-5] ^= 1
	if _, err := decodeRecord(lastSave(after), threeNodes); err != errDamaged {
		t.Errorf("a last save that is whole but altered gave %v", err)
	}
}

func TestAFileThatIsRemovedComesBackAtTheNextSave(t *testing.T) {
	file, state, err := openState(t.TempDir(), "n1", threeNodes)
	check(t, err)
	defer file.close()
	check(t, os.Remove(file.path))
	check(t, file.save(state))
	_, err = os.Stat(file.path)
	check(t, err)
}

func TestAFileThatCannotBeUsedIsExplained(t *testing.T) {
	for _, c := range []struct {
		content, self string
		nodes         []node.Member
		want          string
	}{
		{"n1\nn2\nn3\n", "n1", threeNodes, "is damaged"},
		{sample(t, "2"), "n2", threeNodes, `belongs to the node "n1"`},
		{sample(t, "1"), "n1", threeNodes[1:], `when the nodes were "n1 n2 n3"`},
		{strings.Replace(sample(t, "2"), "state 2", "state 3", 1), "n1", threeNodes, "use the newer ringlead"},
	} {
		_, err := openContent(t, t.TempDir(), c.content, c.self, c.nodes)
		if exit, _ := errors.AsType[cli.Exit](err); exit.Status != 2 || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
}

func TestTwoNodesCannotShareAFile(t *testing.T) {
	dir := t.TempDir()
	first, _, err := openState(dir, "n1", threeNodes)
	check(t, err)
	check(t, first.save(stateOfVersion1()))
	if _, _, err := openState(dir, "n1", threeNodes); err == nil || !strings.Contains(err.Error(), "in use by another node") {
		t.Errorf("a second node got %v", err)
	}
	first.close()
	second, state, err := openState(dir, "n1", threeNodes)
	check(t, err)
	second.close()
	if !reflect.DeepEqual(state, stateOfVersion1()) {
		t.Errorf("got %+v", state)
	}
}
