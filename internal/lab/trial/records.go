//go:build linux

package trial

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"ringcat/internal/lab"
)

// TraceName is the trace in the folder of --out.
const TraceName = "trace.jsonl"

// HostEntries are what each host's folder there holds.
var HostEntries = []string{"stdout", "stderr", "status", "files"}

// records are the files that --trace and --out ask for. Only this process
// writes them, and it makes nothing there but plain files and folders.
type records struct {
	out     string // or ""
	names   lab.Names
	traces  []*os.File
	streams map[lab.What][]*os.File // by host
	err     error                   // the first failure to write a line
}

// openRecords fails before the run, if it is going to. Its result must be closed even then.
func openRecords(o Options, names lab.Names) (*records, error) {
	r := &records{out: o.Out, names: names, streams: map[lab.What][]*os.File{}}
	var err error
	create := func(files []*os.File, path string) []*os.File {
		if err != nil {
			return files
		}
		var file *os.File
		file, err = os.Create(path)
		if err != nil {
			return files
		}
		return append(files, file)
	}
	if o.Out != "" {
		err = clearFolder(o.Out)
		r.traces = create(r.traces, filepath.Join(o.Out, TraceName))
		for _, name := range names {
			if err == nil {
				err = os.MkdirAll(filepath.Join(o.Out, name, "files"), 0o777)
			}
			r.streams[lab.Stdout] = create(r.streams[lab.Stdout], filepath.Join(o.Out, name, "stdout"))
			r.streams[lab.Stderr] = create(r.streams[lab.Stderr], filepath.Join(o.Out, name, "stderr"))
		}
	}
	if o.Trace != "" {
		r.traces = create(r.traces, o.Trace)
	}
	return r, err
}

// clearFolder makes an empty folder. It removes an earlier run's files, and nobody else's.
func clearFolder(dir string) error {
	err := os.MkdirAll(dir, 0o777)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	hasTrace := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == TraceName })
	for _, entry := range entries {
		if !hasTrace || entry.Name() != TraceName && !isHostFolder(filepath.Join(dir, entry.Name())) {
			return fmt.Errorf("%s holds %s, which is not of an earlier run\nhint: give --out a folder of its own", dir, entry.Name())
		}
	}
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	return err
}

func isHostFolder(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return !slices.Contains(HostEntries, entry.Name()) })
}

// event keeps a printed line, byte for byte.
func (r *records) event(event lab.Event) {
	files := r.streams[event.What]
	if files == nil {
		return
	}
	if !event.Unended {
		event.Text += "\n"
	}
	_, err := files[event.Host].WriteString(event.Text)
	r.err = cmp.Or(r.err, err)
}

// result keeps the rest.
func (r *records) result(hosts []lab.Host, result *lab.Result) error {
	err := r.err
	for _, file := range r.traces {
		buffer := bufio.NewWriter(file)
		err = cmp.Or(err, lab.WriteTrace(buffer, hosts, result), buffer.Flush())
	}
	if r.out == "" {
		return err
	}
	for _, host := range lab.Every(hosts) {
		dir := filepath.Join(r.out, r.names[host])
		err = cmp.Or(err, os.WriteFile(filepath.Join(dir, "status"), []byte(statusOf(result.Last(host))+"\n"), 0o666))
		for _, file := range result.Written {
			if file.Host == host || file.Host == lab.SharedHost {
				path := filepath.Join(dir, "files", file.Path)
				err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(file.Content), 0o666))
			}
		}
	}
	return err
}

// statusOf is the status of a host's last command, or a word for why it has none.
func statusOf(last lab.Event) string {
	switch last.What {
	case lab.Absent:
		return "absent"
	case lab.Ended:
		return strconv.Itoa(last.Status)
	case lab.Crashed:
		return "crashed"
	default:
		return "running"
	}
}

func (r *records) close() (err error) {
	for _, file := range slices.Concat(r.traces, r.streams[lab.Stdout], r.streams[lab.Stderr]) {
		err = cmp.Or(err, file.Close())
	}
	return err
}
