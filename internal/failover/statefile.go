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
	"slices"
	"syscall"

	"ringcat/internal/common/cli"
	"ringcat/internal/common/files"
	"ringcat/internal/common/text"
	"ringcat/internal/failover/node"
)

// A save is two lines: "ringlead-state VERSION CHECKSUM", and a record in JSON. The
// checksum is the CRC-32 of the second line, in hexadecimal. The last save in a state
// file counts. To append one takes one sync, where replacing the file takes two.
const (
	stateSuffix  = ".raft"
	stateMagic   = "ringlead-state"
	stateVersion = 2
	maxStateSize = 1 << 20
	maxAppends   = 32 // after these, the file is replaced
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

// A stateFile is a node's NAME.raft, locked against a second copy of the node.
type stateFile struct {
	self        string
	path        string
	locked      *os.File
	appendsLeft int
}

// openState reads a node's state from dir, or makes it if the node has never run.
// A file that it cannot use gives status 2, since a restart would not mend that.
func openState(dir, self string, nodes []node.Member) (*stateFile, *node.State, error) {
	f := &stateFile{self: self, path: filepath.Join(dir, self+stateSuffix)}
	file, err := os.OpenFile(f.path, os.O_RDWR|os.O_CREATE, 0o666) // two that start at once must lock one file
	if err != nil {
		return nil, nil, cli.Usagef("%w", err)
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

// hasName reports whether the file that is open is still the one at the path.
func (f *stateFile) hasName() bool {
	opened, openedErr := f.locked.Stat()
	named, namedErr := os.Stat(f.path)
	return openedErr == nil && namedErr == nil && os.SameFile(opened, named)
}

var errDamaged = errors.New("is damaged, or is not a state file\n" + readmit)

func (f *stateFile) read(nodes []node.Member) (*node.State, error) {
	if !lock(f.locked) || !f.hasName() {
		return nil, cli.Usagef("%s is in use by another node\nhint: give each job a directory of its own", f.path)
	}
	content, err := io.ReadAll(io.LimitReader(f.locked, maxStateSize))
	if err != nil {
		return nil, cli.Usagef("%w", err)
	}
	if len(content) == 0 {
		return node.NewState(f.self, nodes, 1+rand.Uint64N(node.MaxSerial)), nil
	}
	saved, err := decodeRecord(lastSave(content), nodes)
	if err != nil {
		return nil, cli.Usagef("%s %w", f.path, err)
	}
	if saved.Name != f.self {
		return nil, cli.Usagef("%s belongs to the node %s\n%s", f.path, text.Excerpt(saved.Name), readmit)
	}
	return saved.State, nil
}

// lastSave leaves out a save that a crash has cut short, since nothing can have
// depended on it. The first save is never appended, so it must be whole.
func lastSave(content []byte) []byte {
	lines := bytes.SplitAfter(content, []byte("\n"))
	whole := (len(lines) - 1) / 2
	if whole == 0 {
		return content
	}
	return slices.Concat(lines[2*whole-2], lines[2*whole-1])
}

// decodeRecord reads a save of any version. Its errors go after the file's name.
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

// save is atomic and durable. If it fails, the file still has the save before.
func (f *stateFile) save(state *node.State) error {
	body, err := json.Marshal(record{f.self, state})
	if err == nil {
		body = append(body, '\n')
		err = f.write(fmt.Appendf(nil, "%s %d %08x\n%s", stateMagic, stateVersion, crc32.ChecksumIEEE(body), body))
	}
	if err != nil {
		return fmt.Errorf("cannot save %s: %w\nhint: keep the file, mend the fault, and start this node again",
			f.path, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

func (f *stateFile) write(content []byte) error {
	// A file that has been removed or replaced must get its name back.
	if f.appendsLeft == 0 || !f.hasName() {
		return f.replace(content)
	}
	f.appendsLeft--
	if _, err := f.locked.Write(content); err != nil {
		f.appendsLeft = 0 // nothing may follow half a save
		return err
	}
	return f.locked.Sync()
}

func (f *stateFile) replace(content []byte) error {
	// The new file is locked before it has the name, so that the name is never unlocked.
	next, err := files.ReplaceOpen(f.path, content, func(next *os.File) { lock(next) })
	if err != nil {
		return err
	}
	f.close()
	f.locked = next
	f.appendsLeft = maxAppends
	return nil
}
