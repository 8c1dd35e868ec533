package failover

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"ringcat/internal/common/text"
	"ringcat/internal/failover/node"
)

// A state file has two lines: "ringlead-state VERSION CHECKSUM", and a record in
// JSON. The checksum is the CRC-32 of the second line, in hexadecimal.
const (
	stateSuffix  = ".raft"
	stateMagic   = "ringlead-state"
	stateVersion = 1
	maxStateSize = 1 << 20
)

// startAfresh is the one safe way out when a state file cannot be trusted. A
// node that came back alone with less than it had could vote twice.
const startAfresh = "hint: the other nodes can go on without this one. To bring it back, stop every node, " +
	"remove *" + stateSuffix + " on every host, and start them again"

// A membership says which node of which cluster a state file belongs to.
//
// The job is no part of it, so that each night's run may have a name of its own.
// Nodes with other names are then one Raft cluster with a partition in it, which
// is safe. The file of another cluster is found out by its serials.
type membership struct {
	Name  string   `json:"name"`
	Nodes []string `json:"nodes"` // sorted
}

type record struct {
	membership
	State *node.State `json:"state"`
}

// A BadState is a state file that this node cannot use.
type BadState struct{ error }

func badState(format string, args ...any) error { return BadState{fmt.Errorf(format, args...)} }

// A stateFile is a node's NAME.raft, locked against a second copy of the node.
type stateFile struct {
	membership
	path   string
	locked *os.File
}

// openState reads a node's state from dir, or makes it if the node has never run.
func openState(dir string, who membership) (*stateFile, *node.State, error) {
	f := &stateFile{membership: who, path: filepath.Join(dir, who.Name+stateSuffix)}
	file, err := os.OpenFile(f.path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		// The serial fits in the 53 bits that every JSON reader keeps.
		state := node.NewState(len(who.Nodes), node.ID(slices.Index(who.Nodes, who.Name)), 1+rand.Uint64N(1<<52))
		return f, state, f.save(state)
	}
	if err != nil {
		return nil, nil, BadState{err}
	}
	f.locked = file
	state, err := f.read()
	if err != nil {
		f.close()
		return nil, nil, err
	}
	// A folder that cannot be written is better found now than in an election.
	return f, state, f.save(state)
}

func (f *stateFile) close() { f.locked.Close() }

// lock reports whether this is the only node that uses a file. On a file system
// without locks, the node's port is left to keep a second copy out.
func lock(file *os.File) bool {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != syscall.EWOULDBLOCK
}

func (f *stateFile) read() (*node.State, error) {
	if !lock(f.locked) {
		return nil, badState("%s is in use by another node\nhint: give each job a directory of its own", f.path)
	}
	content, err := io.ReadAll(io.LimitReader(f.locked, maxStateSize))
	if err != nil {
		return nil, BadState{err}
	}
	header, body, _ := bytes.Cut(content, []byte("\n"))
	var version int
	var checksum uint32
	_, err = fmt.Sscanf(string(header), stateMagic+" %d %x", &version, &checksum)
	if version > stateVersion {
		return nil, badState("%s is of version %d, and this ringlead reads version %d\nhint: use the newer ringlead", f.path, version, stateVersion)
	}
	var saved record
	intact := err == nil && version == stateVersion && checksum == crc32.ChecksumIEEE(body)
	if !intact || json.Unmarshal(body, &saved) != nil || !saved.isWhole() {
		return nil, badState("%s is damaged, or is not a state file\n%s", f.path, startAfresh)
	}
	return saved.State, f.checkOwner(saved.membership)
}

func (r record) isWhole() bool { return r.State != nil && len(r.State.Serials) == len(r.Nodes) }

func (f *stateFile) checkOwner(owner membership) error {
	switch {
	case owner.Name != f.Name:
		return badState("%s belongs to the node %s\n%s", f.path, text.Excerpt(owner.Name), startAfresh)
	case !slices.Equal(owner.Nodes, f.Nodes):
		return badState("the nodes have changed since %s was saved, when they were %s\n"+
			"hint: put them back; or stop every node, old and new, remove *%s on every host, and start them again",
			f.path, text.Excerpt(strings.Join(owner.Nodes, " ")), stateSuffix)
	}
	return nil
}

// save replaces the file, atomically and durably. If it fails, the old one is whole.
func (f *stateFile) save(state *node.State) error {
	body, err := json.Marshal(record{f.membership, state})
	if err == nil {
		body = append(body, '\n')
		err = f.replace(fmt.Appendf(nil, "%s %d %08x\n%s", stateMagic, stateVersion, crc32.ChecksumIEEE(body), body))
	}
	if err != nil {
		return fmt.Errorf("cannot save %s: %w\nhint: keep the file, mend the fault, and start this node again",
			f.path, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

func (f *stateFile) replace(content []byte) error {
	dir, err := os.Open(filepath.Dir(f.path))
	if err != nil {
		return err
	}
	defer dir.Close()
	next, err := os.OpenFile(f.path+".new", os.O_RDWR|os.O_CREATE|os.O_TRUNC|syscall.O_NOFOLLOW, 0o666)
	if err != nil {
		return err
	}
	lock(next) // before it has the name, so that the name is never unlocked
	_, err = next.Write(content)
	if err == nil {
		err = next.Sync()
	}
	if err == nil {
		err = os.Rename(next.Name(), f.path)
	}
	if err != nil {
		next.Close()
		os.Remove(next.Name())
		return err
	}
	f.close()
	f.locked = next
	err = dir.Sync()
	if errors.Is(err, syscall.EINVAL) {
		return nil // this file system does not sync folders
	}
	return err
}
