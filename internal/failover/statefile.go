package failover

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"

	"ringcat/internal/common/files"
	"ringcat/internal/common/text"
	"ringcat/internal/failover/node"
)

// A state file has two lines: "ringlead-state VERSION CHECKSUM", and a record in
// JSON. The checksum is the CRC-32 of the second line, in hexadecimal.
const (
	stateSuffix  = ".raft"
	stateMagic   = "ringlead-state"
	stateVersion = 2
	maxStateSize = 1 << 20
)

// readmit is the safe way back for a node whose state file cannot be trusted. If it
// came back as the same voter with less than it had, it could vote twice.
const readmit = "hint: the other nodes can go on without this one. To bring it back, remove its " + stateSuffix +
	" file, start it again, and on a host that is a member type: ringlead apply"

// A record does not name the job, so that each night's run may have a name of its
// own. Nodes with other names are then one Raft cluster with a partition in it, which is safe.
type record struct {
	Name  string      `json:"name"`
	State *node.State `json:"state"`
}

// A BadState is a state file that this node cannot use.
type BadState struct{ error }

func badState(format string, args ...any) error { return BadState{fmt.Errorf(format, args...)} }

// A stateFile is a node's NAME.raft, locked against a second copy of the node.
type stateFile struct {
	self   string
	path   string
	locked *os.File
}

// openState reads a node's state from dir, or makes it if the node has never run.
func openState(dir, self string, nodes []node.Member) (*stateFile, *node.State, error) {
	f := &stateFile{self: self, path: filepath.Join(dir, self+stateSuffix)}
	file, err := os.OpenFile(f.path, os.O_RDWR|os.O_CREATE, 0o666) // two that start at once must lock one file
	if err != nil {
		return nil, nil, BadState{err}
	}
	f.locked = file
	state, err := f.read(nodes)
	if err != nil {
		f.close()
		return nil, nil, err
	}
	// A folder that cannot be written is better found now than in an election. This
	// also ends an old file's migration, before the node has done anything with it.
	return f, state, f.save(state)
}

func (f *stateFile) close() { f.locked.Close() }

// lock reports whether this is the only node that uses a file. On a file system
// without locks, the node's port is left to keep a second copy out.
func lock(file *os.File) bool {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != syscall.EWOULDBLOCK
}

// isReplaced reports whether another node has saved since this one opened the file.
func (f *stateFile) isReplaced() bool {
	opened, openedErr := f.locked.Stat()
	named, namedErr := os.Stat(f.path)
	return openedErr == nil && namedErr == nil && !os.SameFile(opened, named)
}

var errDamaged = errors.New("is damaged, or is not a state file\n" + readmit)

func (f *stateFile) read(nodes []node.Member) (*node.State, error) {
	if !lock(f.locked) || f.isReplaced() {
		return nil, badState("%s is in use by another node\nhint: give each job a directory of its own", f.path)
	}
	content, err := io.ReadAll(io.LimitReader(f.locked, maxStateSize))
	if err != nil {
		return nil, BadState{err}
	}
	if len(content) == 0 {
		return node.NewState(f.self, nodes, 1+rand.Uint64N(node.MaxSerial)), nil
	}
	saved, err := decodeRecord(content, nodes)
	if err != nil {
		return nil, badState("%s %w", f.path, err)
	}
	if saved.Name != f.self {
		return nil, badState("%s belongs to the node %s\n%s", f.path, text.Excerpt(saved.Name), readmit)
	}
	return saved.State, nil
}

// decodeRecord reads a state file of any version. Its errors go after the file's name.
func decodeRecord(content []byte, nodes []node.Member) (saved record, err error) {
	header, body, _ := bytes.Cut(content, []byte("\n"))
	var version int
	var checksum uint32
	_, err = fmt.Sscanf(string(header), stateMagic+" %d %x", &version, &checksum)
	switch {
	case version > stateVersion:
		return saved, fmt.Errorf("is of version %d, and this ringlead reads up to version %d\nhint: use the newer ringlead", version, stateVersion)
	case err != nil || checksum != crc32.ChecksumIEEE(body):
		return saved, errDamaged
	case version == 1:
		return migrateVersion1(body, nodes)
	case version != stateVersion || json.Unmarshal(body, &saved) != nil || saved.State == nil || saved.State.Applied.Roster == nil:
		return saved, errDamaged
	}
	return saved, nil
}

// save replaces the file, atomically and durably. If it fails, the old one is whole.
func (f *stateFile) save(state *node.State) error {
	body, err := json.Marshal(record{f.self, state})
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
	// The new file is locked before it has the name, so that the name is never unlocked.
	next, err := files.ReplaceOpen(f.path, content, func(next *os.File) { lock(next) })
	if err != nil {
		return err
	}
	f.close()
	f.locked = next
	return nil
}
