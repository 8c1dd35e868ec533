package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"ringcat/internal/cluster"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/files"
	"ringcat/internal/election/elect"
)

// The run directory holds a small text file for each option that is not at its
// default, under the option's name, and these:
const (
	RingFile     = "ring"     // the nodes, from whichever source, as a nodes file
	LifelineFile = "lifeline" // a FIFO that the script holds open for as long as it lives
	warningsFile = "warnings" // for the script to show
	stepsFile    = "steps"    // is there if the script takes the steps
	routerFile   = "ringcat"  // the arguments of ringcat, one on each line
	callersFile  = "callers"  // the hosts that ringcat hears
	outcomeFile  = "outcome"  // the result, as variables for the command
)

// A folder writes files, and remembers the first error.
type folder struct {
	path string
	err  error
}

func (f *folder) write(name string, lines ...string) {
	if f.err == nil {
		f.err = os.WriteFile(filepath.Join(f.path, name), []byte(strings.Join(lines, "\n")+"\n"), 0o600)
	}
}

func (f *folder) makeFIFO(name string) {
	if f.err == nil {
		f.err = syscall.Mkfifo(filepath.Join(f.path, name), 0o600)
	}
}

// Save writes what Decide settled into an empty folder.
func (c *Config) Save(dir string, warnings []string) error {
	f := &folder{path: dir}
	f.write("command-length", strconv.Itoa(c.CommandLength)) // the script always reads it
	c.flags.VisitAll(func(setting *pflag.Flag) {
		if c.Differs(setting.Name) {
			f.write(setting.Name, setting.Value.String())
		}
	})
	f.write(RingFile, c.ring.Lines()...)
	if len(warnings) > 0 {
		f.write(warningsFile, strings.TrimSuffix(cli.Message(c.Program, strings.Join(warnings, "\n")), "\n"))
	}
	if !c.Local && !c.Failover {
		if err := c.saveLoop(f); err != nil {
			return err
		}
	}
	if f.err != nil {
		return files.CannotWrite(filepath.Dir(dir), f.err)
	}
	return nil
}

// saveLoop adds what scripts/node.sh needs to join ringcat and ringctl node.
func (c *Config) saveLoop(f *folder) error {
	r, self, err := c.Self()
	if err != nil {
		return err
	}
	identity := ""
	if c.comparesIdentity(r) {
		identity = c.Identity(r)
	}
	args := append(c.RouterOptions(r.Nodes[self], identity), "--confirm", "--ready-fd", "1")
	if c.LimitsCallers() {
		f.write(callersFile, Callers(r, self)...)
		args = append(args, "--allow-file", filepath.Join(f.path, callersFile))
	}
	args = append(args, ListenOperands(r.Nodes[self])...)
	if slices.ContainsFunc(args, func(word string) bool { return strings.Contains(word, "\n") }) {
		return cli.Usagef("the name of the key or of TMPDIR has a line break in it")
	}
	f.write(routerFile, args...)
	if elect.IsAssignment(c.Algorithm, c.Mode) {
		f.write(stepsFile, "true")
	}
	for _, name := range []string{"orders", "requests", "answers", LifelineFile} {
		f.makeFIFO(name)
	}
	return nil
}

// Load reads a run directory. The result has every node's address and port, so
// the folder is not needed afterwards.
func Load(dir string) (*Config, error) {
	c := New(cli.NewFlags(), Script)
	c.RunDir = dir
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, cli.Usagef("cannot read the run directory: %w", err)
	}
	for _, entry := range entries {
		if c.flags.Lookup(entry.Name()) == nil {
			continue
		}
		value, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err == nil {
			err = c.flags.Set(entry.Name(), strings.TrimSuffix(string(value), "\n"))
		}
		if err != nil {
			return nil, cli.Usagef("cannot read the run directory: %w", err)
		}
	}
	r, err := readFile(filepath.Join(dir, RingFile), cluster.Read, c.Order)
	if err != nil {
		return nil, cli.Usagef("cannot read the run directory: %w", err)
	}
	c.useRing(r)
	return c, nil
}

// Restore writes the run directory again, if a cleaner of TMPDIR has removed it during a long wait.
func (c *Config) Restore() error {
	if !absent(filepath.Join(c.RunDir, RingFile)) {
		return nil
	}
	_ = os.RemoveAll(c.RunDir) // if a part stays, the next step fails
	if _, err := files.MakePrivateDir(c.RunDir); err != nil {
		return err
	}
	return c.Save(c.RunDir, nil)
}

// SaveOutcome leaves the result of the election for ringctl exec.
func (c *Config) SaveOutcome(variables []Variable) error {
	if err := c.Restore(); err != nil {
		return err
	}
	f := &folder{path: c.RunDir}
	f.write(outcomeFile, Assignments(variables)...)
	if f.err != nil {
		return files.CannotWrite(c.RunDir, f.err)
	}
	return nil
}

// LoadOutcome reads what SaveOutcome left.
func (c *Config) LoadOutcome() ([]Variable, error) {
	content, err := os.ReadFile(filepath.Join(c.RunDir, outcomeFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no result of an election", c.RunDir)
	}
	var variables []Variable
	for line := range strings.FieldsSeq(string(content)) {
		name, value, _ := strings.Cut(line, "=")
		variables = append(variables, Variable{name, value})
	}
	return variables, err
}
