// Package config gathers what a node must know before it starts: its options,
// the ring, the port, and which of the nodes it is.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
)

// An Error is a fault in the configuration.
type Error struct{ error }

func (e Error) Unwrap() error { return e.error }

func errorf(format string, args ...any) error { return Error{fmt.Errorf(format, args...)} }

// A Config is the options of a run. Its files are read when first needed.
type Config struct {
	NodesFile, PortFile string // empty for the default, which may be absent
	SelfName            string
	Order               ring.Order
	RequireAll          bool

	Wait, Hop, Deadline arg.Seconds
	Verbose, Trace      bool

	Algorithm *elect.Algorithm
	Mode      *elect.Mode

	flags *pflag.FlagSet
	ring  *ring.Ring
}

// A Scope says how many of the options apply. Each includes those before it.
type Scope int

// The scopes: the ring and its rules, a timed run, a run of any algorithm.
const (
	Rules Scope = iota
	Run
	Election
)

// New adds the options of a scope to flags.
func New(flags *pflag.FlagSet, scope Scope) *Config {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.SortFlags = false
	c := &Config{Order: ring.Highest, Wait: arg.Seconds(300 * time.Second), Hop: arg.Seconds(time.Second),
		Algorithm: elect.Algorithms[0], Mode: elect.Modes[0], flags: f}
	f.StringVar(&c.NodesFile, "nodes", "", "read the ring from `FILE` (default nodes)")
	f.StringVar(&c.PortFile, "port-file", "", "read the port from `FILE` (default port)")
	f.StringVar(&c.SelfName, "self", "", "be the node `NAME`, whatever this host is called")
	f.Var(&c.Order, "elect", "which `END` of the ranking wins: highest or lowest")
	f.BoolVar(&c.RequireAll, "require-all", false, "need every node, not just a majority")
	if scope >= Run {
		f.Var(&c.Wait, "wait", "allow `S` seconds between the first start and the last")
		f.Var(&c.Hop, "hop", "allow `S` seconds for one delivery")
		f.Var(&c.Deadline, "deadline", "give up after `S` seconds (default 2 x wait + 10 x nodes x hop)")
		f.BoolVarP(&c.Verbose, "verbose", "v", false, "narrate each line on stderr")
		f.BoolVar(&c.Trace, "trace", false, "write NAME.trace, for ringctl draw")
	}
	if scope >= Election {
		f.Var(elect.Choice[*elect.Algorithm]{Table: elect.Algorithms, Row: &c.Algorithm}, "algorithm",
			"elect by `NAME`: "+strings.Join(elect.Names(elect.Algorithms), ", "))
		f.Var(elect.Choice[*elect.Mode]{Table: elect.Modes, Row: &c.Mode}, "snapshot",
			"save by `MODE`: "+strings.Join(elect.Names(elect.Modes), ", "))
	}
	flags.AddFlagSet(f)
	return c
}

func variable(f *pflag.Flag) string {
	return "RING_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
}

// Inherit takes the options that no flag gave from their RING_* variables.
func (c *Config) Inherit() (err error) {
	c.flags.VisitAll(func(f *pflag.Flag) {
		if value := os.Getenv(variable(f)); err == nil && value != "" && !f.Changed {
			if err = f.Value.Set(value); err != nil {
				err = errorf("%s=%s: %w", variable(f), text.Excerpt(value), err)
			}
		}
	})
	if err == nil && c.Hop < arg.Seconds(time.Millisecond) {
		return errorf("--hop %s is too short for any delivery: use 0.001 or more", c.Hop)
	}
	return err
}

// Given calls each with the variable and value of every option given as a flag.
func (c *Config) Given(each func(variable, value string)) {
	c.flags.VisitAll(func(f *pflag.Flag) {
		if f.Changed {
			each(variable(f), f.Value.String())
		}
	})
}

// ErrNoNodes means that nothing says what the ring is.
var ErrNoNodes = errors.New("no nodes file in this directory\nhint: write one host name on each line of a file called nodes, or give --nodes FILE")

// Ring reads the nodes.
func (c *Config) Ring() (r *ring.Ring, err error) {
	if c.ring != nil {
		return c.ring, nil
	}
	name := cmp.Or(c.NodesFile, "nodes")
	f, err := os.Open(name)
	switch absent := c.NodesFile == "" && errors.Is(err, fs.ErrNotExist); {
	case err == nil:
		defer f.Close()
		r, err = ring.Read(name, f, c.Order)
	case absent && inSlurm():
		r, err = slurmRing(c.Order)
	case absent:
		err = ErrNoNodes
	}
	if err != nil {
		return nil, Error{err}
	} else if c.RequireAll {
		r.Quorum = r.Size()
	}
	c.ring = r
	return r, nil
}

// Parse reads an E or C line against the ring. Without a nodes file, the ring
// is the names in the line.
func (c *Config) Parse(line string) (*ring.Ring, ring.Line, error) {
	r, err := c.Ring()
	if errors.Is(err, ErrNoNodes) {
		r, err = ring.FromLine(line, c.Order)
	} else if err != nil {
		return nil, ring.Line{}, err
	}
	var parsed ring.Line
	if err == nil {
		parsed, err = r.Parse(line)
	}
	if err != nil {
		return nil, ring.Line{}, fmt.Errorf("%s: %w", text.Excerpt(line), err)
	}
	return r, parsed, nil
}

// Port reads the port of the nodes that have none of their own.
func (c *Config) Port() (port uint16, err error) {
	name := cmp.Or(c.PortFile, "port")
	f, err := os.Open(name)
	switch absent := c.PortFile == "" && errors.Is(err, fs.ErrNotExist); {
	case absent && inSlurm():
		return slurmPort()
	case absent:
		return 0, errorf("no port file in this directory\nhint: echo 50001 >port, or give --port-file FILE")
	case err != nil:
		return 0, Error{err}
	}
	defer f.Close()
	err = text.Words(name, f, func(words []string) (err error) {
		if port != 0 || len(words) > 1 {
			return errors.New("want one port number and nothing else")
		}
		port, err = arg.Port(words[0])
		return err
	})
	if err != nil {
		return 0, Error{err}
	} else if port == 0 {
		return 0, errorf("%s: no port: write one number from 1 to 65535", name)
	}
	return port, nil
}

// Endpoints is the ring with every node's port filled in.
func (c *Config) Endpoints() (*ring.Ring, error) {
	r, err := c.Ring()
	if err != nil {
		return nil, err
	}
	var common uint16
	taken := make(map[ring.Node]string, r.Size())
	for i := range r.Nodes {
		node := &r.Nodes[i]
		if node.Port == 0 && common == 0 {
			if common, err = c.Port(); err != nil {
				return nil, err
			}
		}
		node.Port = cmp.Or(node.Port, common)
		place := ring.Node{Address: node.Host(), Port: node.Port}
		if other, clash := taken[place]; clash {
			return nil, errorf("%s and %s are both at %s port %d", other, node.Name, place.Address, place.Port)
		}
		taken[place] = node.Name
	}
	return r, nil
}

// Env is what the state machines know of a run on this ring.
func (c *Config) Env(r *ring.Ring) *elect.Env {
	timers := ring.Timers{Wait: time.Duration(c.Wait), Hop: time.Duration(c.Hop)}
	timers.Deadline = cmp.Or(time.Duration(c.Deadline), timers.DefaultDeadline(r.Size()))
	return &elect.Env{Circle: r.Circle, Timers: timers}
}
