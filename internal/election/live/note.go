package live

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"ringcat/internal/common/files"
	"ringcat/internal/election/elect"
)

// A noteFile is NAME.joined, in which a node keeps its elect.Note from one
// process to the next. Each note is appended as a record,
//
//	VERSION <tab> EXPIRY <tab> ELECTION <tab> LINE
//
// and an election's last record counts until its expiry, which is the deadline of
// the process that wrote it, in Unix time. Elections in one folder share the file.
type noteFile struct {
	run     *Run
	path    string
	port    string    // with the run's identity, it sets this election apart
	expires time.Time // of the note that an earlier process left, until this one writes
	written bool
}

const noteVersion = "1"

// Never follow a link or wait for a FIFO that somebody else has put there.
const plainFileOnly = syscall.O_NOFOLLOW | syscall.O_NONBLOCK

type noteRecord struct {
	expires        time.Time
	election, line string
}

func (r *Run) noteFile() *noteFile {
	self := r.Names.Nodes[r.Self]
	return &noteFile{run: r, path: filepath.Join(r.StateDir, self.Name+".joined"), port: fmt.Sprint(" port=", self.Port)}
}

// read gives the note that an earlier process of this election left, or nil.
func (n *noteFile) read() (note *elect.Message, err error) {
	records, err := n.records()
	if err != nil {
		return nil, fmt.Errorf("cannot tell whether this node was restarted: %w", err)
	}
	for _, record := range records {
		if !n.owns(record) {
			continue
		}
		m, ok := n.run.DecodeNote(n.run.Self, record.line)
		if time.Now().After(record.expires) {
			note = nil
		} else if ok {
			note = &m
			n.expires = record.expires
		}
	}
	if note == nil {
		n.expires = time.Time{}
		n.remove()
	} else {
		n.run.narrate("restarted after " + n.run.Encode(*note))
	}
	return note, nil
}

func (n *noteFile) records() (records []noteRecord, err error) {
	f, err := os.OpenFile(n.path, os.O_RDONLY|plainFileOnly, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := io.ReadAll(f)
	for line := range strings.Lines(string(content)) {
		// A record that a crash has cut short was never acted on.
		line, isWhole := strings.CutSuffix(line, "\n")
		fields := strings.Split(line, "\t")
		if !isWhole || len(fields) != 4 || fields[0] != noteVersion {
			continue
		}
		if expiry, err := strconv.ParseInt(fields[1], 10, 64); err == nil {
			records = append(records, noteRecord{time.Unix(expiry, 0), fields[2], fields[3]})
		}
	}
	return records, err
}

// owns reports whether a record is of this election. An older release compared
// fewer settings, so its identity may lack our last words.
func (n *noteFile) owns(record noteRecord) bool {
	identity, samePort := strings.CutSuffix(record.election, n.port)
	return samePort && strings.HasPrefix(n.run.Identity+" ", identity+" ")
}

func (n *noteFile) write(note *elect.Note) error {
	expiry := n.run.start.Unix() + int64(n.run.Env.Deadline.Seconds()) + 1
	if err := n.add(expiry, n.run.Encode(note.Message), note.Binds); err != nil {
		if !n.written && !n.inherited() {
			n.remove()
		}
		return fmt.Errorf("cannot write %s, without which a restart would be unsafe: %w", n.path, cmp.Or(errors.Unwrap(err), err))
	}
	n.written = true
	n.expires = time.Time{}
	return nil
}

func (n *noteFile) add(expiry int64, line string, durably bool) error {
	f, err := os.OpenFile(n.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND|plainFileOnly, 0o666)
	if err != nil {
		return err
	}
	record := fmt.Sprintf("%s\t%d\t%s\t%s\n", noteVersion, expiry, n.run.Identity+n.port, line)
	if info, err := f.Stat(); err == nil && info.Size() > 0 && !n.written {
		record = "\t\t\t\t\n" + record // this ends a last record that was cut short, and spoils it
	}
	_, err = f.WriteString(record)
	if err == nil && durably {
		err = cmp.Or(f.Sync(), files.SyncFolder(n.path))
	}
	return cmp.Or(err, f.Close())
}

// inherited reports whether the note that counts is still an earlier process's.
func (n *noteFile) inherited() bool { return !n.expires.IsZero() }

// hint tells the way out to a node that an earlier process has bound.
func (n *noteFile) hint() string {
	switch {
	case !n.inherited():
		return ""
	case time.Now().After(n.expires):
		return "\nhint: the interrupted run that bound this node has now expired, so start it again"
	}
	return fmt.Sprintf("\nhint: an interrupted run binds this node until %s; if that run is over on every host, remove %s and start again",
		n.expires.Format(time.DateTime), n.path)
}

// remove ends this election's note. Whatever it leaves behind expires.
func (n *noteFile) remove() {
	records, _ := n.records()
	last := map[string]noteRecord{}
	for _, record := range records {
		last[record.election] = record
	}
	var ours, others bool
	for _, record := range last {
		counts := time.Now().Before(record.expires)
		ours = ours || counts && n.owns(record)
		others = others || counts && !n.owns(record)
	}
	if !others {
		_ = syscall.Unlink(n.path)
	} else if ours {
		_ = n.add(0, "-", false) // an expired record overrules those before it
	}
}

// removeUnlessInherited is for a node that gives up. Its own run is over, but
// an earlier process with a later deadline may have promised more.
func (n *noteFile) removeUnlessInherited() {
	if time.Now().After(n.expires) {
		n.remove()
	}
}
