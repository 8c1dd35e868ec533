package config

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"ringcat/internal/cluster"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/text"
)

// RING_* variables are input from the user, and output to the command. They
// carry nothing from one of our programs to the next.

// A Variable is one entry of an environment. An empty value means that it is unset.
type Variable struct{ Name, Value string }

// Assignments gives each variable as NAME=VALUE.
func Assignments(variables []Variable) (words []string) {
	for _, v := range variables {
		words = append(words, v.Name+"="+v.Value)
	}
	return words
}

func variableOf(option string) string {
	return "RING_" + strings.ToUpper(strings.ReplaceAll(option, "-", "_"))
}

func hasVariable(f *pflag.Flag) bool {
	return !f.Hidden && !slices.Contains([]string{"local", "allow-any", "coordinator-only", "run"}, f.Name)
}

// A flag that is typed also overrides the variable of its alternative.
var alternatives = [][2]string{{"nodes", "hostfile"}, {"port-file", "port"}, {"key", "no-key"}}

// Inherit takes the options that no flag gave from their variables, or all of
// them from the folder of --run, and checks the result.
func (c *Config) Inherit() error {
	if c.RunDir != "" {
		loaded, err := Load(c.RunDir)
		if err == nil {
			*c = *loaded
		}
		return err
	}
	var inherited []*pflag.Flag
	c.flags.VisitAll(func(f *pflag.Flag) {
		if hasVariable(f) && os.Getenv(variableOf(f.Name)) != "" && !f.Changed && !c.overridden(f.Name) {
			inherited = append(inherited, f)
		}
	})
	for _, f := range inherited {
		value := os.Getenv(variableOf(f.Name))
		if err := f.Value.Set(value); err != nil {
			return cli.Usagef("%s=%s: %w", variableOf(f.Name), text.Excerpt(value), err)
		}
	}
	return c.checkValues()
}

// overridden reports whether the alternative to an option was typed.
func (c *Config) overridden(option string) bool {
	for _, pair := range alternatives {
		if option == pair[0] && c.flags.Changed(pair[1]) || option == pair[1] && c.flags.Changed(pair[0]) {
			return true
		}
	}
	return false
}

// passedOn are the options that tell ringctl and ringcat, within the command,
// who the nodes are. The rest choose how this run goes, and an election that the
// command holds must not inherit them.
var passedOn = []string{"nodes", "hostfile", "port-file", "port", "self", "elect", "require-all", "key", "job"}

// scriptVariables are set by homework4.sh for its own use.
var scriptVariables = []string{
	"RING_PROGRAM", "RING_SCRIPT", "RING_ROOT", "RING_DIR", "RING_SAID", "RING_WORDS", "RING_HUSH",
}

// CommandEnvironment is this process's environment as the command should have
// it, but for the outcome of the election.
func (c *Config) CommandEnvironment() []string {
	var variables []Variable
	for _, name := range scriptVariables {
		variables = append(variables, Variable{Name: name})
	}
	c.flags.VisitAll(func(f *pflag.Flag) {
		if !hasVariable(f) {
			return
		}
		v := Variable{Name: variableOf(f.Name)}
		if slices.Contains(passedOn, f.Name) && c.Differs(f.Name) {
			v.Value = f.Value.String()
		}
		variables = append(variables, v)
	})
	return Environment(os.Environ(), variables)
}

// Linux refuses to run a program that has a variable of 128 KiB.
const maxMembersLength = 127 << 10

// Outcome is what a command is told of the election before it. The members are
// the nodes that took part, or nil if this node does not know them.
func Outcome(r *cluster.Ring, self, coordinator cluster.ID, members []cluster.ID) []Variable {
	role := "follower"
	if self == coordinator {
		role = "coordinator"
	}
	var size, rank, names string
	if members != nil {
		followers := slices.DeleteFunc(slices.Clone(members), func(id cluster.ID) bool { return id == coordinator })
		ordered := append([]cluster.ID{coordinator}, followers...)
		size = strconv.Itoa(len(ordered))
		rank = strconv.Itoa(slices.Index(ordered, self))
		names = r.Names(ordered, ",")
	}
	if len(names) > maxMembersLength {
		names = ""
	}
	return []Variable{
		{"RING_COORDINATOR", r.Name(coordinator)},
		{"RING_COORDINATOR_ADDRESS", r.Nodes[coordinator].Host()},
		{"RING_SELF", r.Name(self)},
		{"RING_ROLE", role},
		{"RING_SIZE", size},
		{"RING_RANK", rank},
		{"RING_MEMBERS", names},
	}
}

// Environment applies variables to a list of NAME=VALUE entries.
func Environment(entries []string, variables []Variable) []string {
	entries = slices.Clone(entries)
	for _, v := range variables {
		entries = slices.DeleteFunc(entries, func(entry string) bool { return strings.HasPrefix(entry, v.Name+"=") })
		if v.Value != "" {
			entries = append(entries, v.Name+"="+v.Value)
		}
	}
	return entries
}
