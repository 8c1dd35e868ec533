//go:build linux

package spec

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/cli"
	"ringcat/internal/lab"
	"ringcat/internal/lab/grade"
	"ringcat/internal/lab/trial"
)

const (
	defaultTimeout = time.Minute
	defaultPort    = "50001\n"
)

// newTrial makes ready the run that a run line asks for. Its paths start from the check's working directory.
func (s *Spec) newTrial(ts *testscript.TestScript, args []string, folder string, hidden []string) (*trial.Trial, error) {
	flags := cli.NewFlags()
	flags.SetInterspersed(false)
	o := trial.Flags(flags)
	err := flags.Parse(args)
	if err != nil {
		return nil, err
	}
	if o.Out != "" || o.Trace != "" {
		return nil, fmt.Errorf("run takes no --out or --trace\nhint: the results are always in %s, with trace.jsonl", outFolder)
	}
	o.Command, o.Sandbox, o.Folder = flags.Args(), true, folder
	o.Nodes, o.Out = ts.MkAbs(o.Nodes), ts.MkAbs(outFolder)
	o.Timeout = cmp.Or(o.Timeout, defaultTimeout)
	o.Faults.Seed = cmp.Or(o.Faults.Seed, fmt.Sprint(s.seed))
	o.Hidden = slices.Concat(o.Hidden, hidden, s.private)
	for i, tools := range o.Tools {
		o.Tools[i], err = grade.Resolve(ts.MkAbs(tools))
		if err != nil {
			return nil, err
		}
	}
	if slices.Contains(o.Tools, s.dir) {
		return nil, errToolsShowSpec
	}
	o.Tools = append(o.Tools, s.tools...)
	nodes, err := os.ReadFile(o.Nodes)
	if err != nil {
		return nil, fmt.Errorf("%w\nhint: list the hosts under a line -- nodes --", err)
	}
	t, err := trial.New(*o)
	if err != nil {
		return nil, err
	}
	t.Plan.Sandbox.Files, err = givenFiles(ts, string(nodes), t.Plan.Hosts)
	return t, err
}

// givenFiles are those that the submission's copy gains. They are read at each
// run, so a check may make or change them first.
func givenFiles(ts *testscript.TestScript, nodes string, hosts []lab.Host) (map[string]string, error) {
	if strings.Contains(nodes, "[") { // a student's program cannot be expected to read a range
		nodes = strings.Join(lab.FullNames(hosts), "\n") + "\n"
	}
	files := map[string]string{"nodes": nodes, "port": defaultPort}
	port, err := os.ReadFile(ts.MkAbs("port"))
	if err == nil {
		files["port"] = string(port)
		_, err = arg.Port(strings.TrimSpace(string(port)))
		if err != nil {
			return nil, fmt.Errorf("the file port: %w", err)
		}
	}
	given := os.DirFS(ts.MkAbs(givenFolder))
	err = fs.WalkDir(given, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(given, name)
		files[name] = string(content)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return files, nil
	}
	return files, err
}
