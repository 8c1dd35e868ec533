package trace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"ringcat/internal/common/text"
)

// Load reads the traces of one run. A directory stands for its *.trace files,
// and "-" or no name at all for stdin.
func Load(names []string, stdin io.Reader) (*Run, error) {
	if len(names) == 0 {
		names = []string{"-"}
	}
	run := &Run{}
	for _, name := range names {
		err := run.load(name, stdin)
		if err != nil {
			return nil, err
		}
	}
	if run.Nodes == nil {
		return nil, errors.New("no trace to draw: the input has no header\nhint: homework4.sh, ringlab run and ringctl sim write traces with --trace")
	}
	return run, nil
}

func (r *Run) load(name string, stdin io.Reader) error {
	if name == "-" {
		return r.Read("stdin", stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return fmt.Errorf("open %s: %w", text.Printable(name), errors.Unwrap(err))
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.IsDir() {
		return r.Read(name, file)
	}
	traces, _ := fs.Glob(os.DirFS(name), "*.trace") // only a bad pattern is an error
	if len(traces) == 0 {
		return fmt.Errorf("%s has no *.trace files\nhint: homework4.sh --trace writes them; name any other trace itself", text.Printable(name))
	}
	for _, trace := range traces {
		err := r.load(filepath.Join(name, trace), stdin)
		if err != nil {
			return err
		}
	}
	return nil
}
