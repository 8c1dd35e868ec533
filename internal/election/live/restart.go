package live

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"ringcat/internal/common/text"
	"ringcat/internal/election/ring"
)

// A restartNote is the file NAME.joined, by which a ring node remembers across
// a restart that it has joined an E line. Each join appends a record,
//
//	VERSION <tab> EXPIRY <tab> ELECTION <tab> LINE
//
// and the last one counts, until its run's deadline in Unix time. The note only
// saves time, so a node that cannot read or write it carries on as a new one.
// For the same reason a nil note does nothing.
type restartNote struct {
	run      *Run
	path     string
	election string // what sets this election apart from others in the folder
}

const noteVersion = "1"

// Never follow a link or wait for a FIFO that somebody else has put there.
const plainFileOnly = syscall.O_NOFOLLOW | syscall.O_NONBLOCK

func (r *Run) restartNote() *restartNote {
	self := r.Names.Nodes[r.Self]
	return &restartNote{run: r, path: self.Name + ".joined", election: fmt.Sprint(r.Identity, " port=", self.Port)}
}

// read gives the E line that an earlier process of this election joined, or nil.
func (n *restartNote) read() (joined *ring.Line) {
	if n == nil {
		return nil
	}
	f, err := os.OpenFile(n.path, os.O_RDONLY|plainFileOnly, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	_ = text.Stream(f, func(record string, _ error) {
		if line, err := n.parse(record); err == nil {
			joined = &line
		}
	})
	if joined == nil {
		n.remove()
	} else {
		n.run.narrate("restarted after joining " + ring.Format(n.run.Names, *joined))
	}
	return joined
}

var errOtherRun = errors.New("the record is not of this run")

func (n *restartNote) parse(record string) (ring.Line, error) {
	fields := strings.Split(record, "\t")
	if len(fields) != 4 || fields[0] != noteVersion || fields[2] != n.election {
		return ring.Line{}, errOtherRun
	}
	expiry, err := strconv.ParseInt(fields[1], 10, 64)
	if err != nil || expiry < time.Now().Unix() {
		return ring.Line{}, errOtherRun
	}
	line, err := ring.Parse(n.run.Names, fields[3])
	if err != nil || !ring.AwaitE.Wants(line, n.run.Self) {
		return ring.Line{}, errOtherRun
	}
	return line, nil
}

func (n *restartNote) write(joined ring.Line) {
	if n == nil {
		return
	}
	expiry := n.run.start.Unix() + int64(n.run.Env.Deadline.Seconds()) + 1
	f, err := os.OpenFile(n.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND|plainFileOnly, 0o666)
	if err == nil {
		_, err = fmt.Fprintf(f, "%s\t%d\t%s\t%s\n", noteVersion, expiry, n.election, ring.Format(n.run.Names, joined))
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		n.run.narrate("cannot leave a note for a restart: " + err.Error())
	}
}

func (n *restartNote) remove() {
	if n != nil {
		_ = syscall.Unlink(n.path) // one that stays behind expires
	}
}
