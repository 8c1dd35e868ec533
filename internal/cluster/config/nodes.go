package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"ringcat/internal/cluster"
	"ringcat/internal/common/arg"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/text"
	"ringcat/internal/election/ring"
)

// ErrNoNodes means that nothing says what the ring is.
var ErrNoNodes = errors.New("no nodes file in this directory\nhint: write one host name on each line of a file called nodes, or give --nodes FILE")

// Ring reads the nodes, once. To call them, use Endpoints.
func (c *Config) Ring() (*cluster.Ring, error) {
	if c.ring != nil {
		return c.ring, nil
	}
	r, err := c.readNodes()
	if err != nil {
		return nil, cli.Usagef("%w", err)
	}
	c.useRing(r)
	return r, nil
}

func (c *Config) useRing(r *cluster.Ring) {
	if c.RequireAll {
		r.Quorum = r.Size()
	}
	c.ring = r
}

// Reread is Endpoints, from the files as they are now.
func (c *Config) Reread() (*cluster.Ring, error) {
	fresh := *c
	fresh.ring = nil
	return fresh.Endpoints()
}

func (c *Config) readNodes() (*cluster.Ring, error) {
	if c.HostFile != "" {
		return readFile(c.HostFile, cluster.ReadHostFile, c.Order)
	}
	name := cmp.Or(c.NodesFile, "nodes")
	r, err := readFile(name, cluster.Read, c.Order)
	if err != nil && c.hasNoNodesFile() {
		return schedulerRing(c.Order)
	}
	if errors.As(err, &cluster.HostFileError{}) {
		return nil, fmt.Errorf("%w\nhint: if this is a scheduler's or MPI's host file, give --hostfile %s", err, name)
	}
	return r, err
}

// hasNoNodesFile reports whether no option names a file, and the default one is absent.
func (c *Config) hasNoNodesFile() bool {
	return c.NodesFile == "" && c.HostFile == "" && absent("nodes")
}

func absent(file string) bool {
	_, err := os.Stat(file)
	return errors.Is(err, fs.ErrNotExist)
}

// A ringReader is cluster.Read or cluster.ReadHostFile.
type ringReader func(file string, in io.Reader, order cluster.Order) (*cluster.Ring, error)

func readFile(name string, read ringReader, order cluster.Order) (*cluster.Ring, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return read(name, f, order)
}

// Parse reads an E or C line against the ring. Without a nodes file, the ring
// is the names in the line.
func (c *Config) Parse(line string) (*cluster.Ring, ring.Line, error) {
	r, err := c.Ring()
	if err != nil && !errors.Is(err, ErrNoNodes) {
		return nil, ring.Line{}, err
	}
	if r == nil {
		r, err = ring.FromLine(line, c.Order)
		if err != nil {
			return nil, ring.Line{}, fmt.Errorf("%s: %w", text.Excerpt(line), err)
		}
	}
	parsed, err := ring.Parse(r, line)
	if err != nil {
		return nil, ring.Line{}, fmt.Errorf("%s: %w", text.Excerpt(line), err)
	}
	return r, parsed, nil
}

// Port is the port of the nodes that have none of their own.
func (c *Config) Port() (uint16, error) {
	if c.PortNumber != 0 {
		return uint16(c.PortNumber), nil
	}
	if c.PortFile == "" && absent("port") {
		return schedulerPort()
	}
	port, err := readPortFile(cmp.Or(c.PortFile, "port"))
	if err != nil {
		return 0, cli.Usagef("%w", err)
	}
	return port, nil
}

func readPortFile(name string) (uint16, error) {
	f, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	var port uint16
	err = text.Words(name, f, func(words []string) (err error) {
		if port != 0 || len(words) > 1 {
			return errors.New("want one port number and nothing else")
		}
		port, err = arg.Port(words[0])
		return err
	})
	if err == nil && port == 0 {
		return 0, fmt.Errorf("%s: no port: write one number from 1 to 65535", name)
	}
	return port, err
}

// Endpoints is the ring with all that it takes to call its nodes: every port,
// and in a Slurm job the addresses, which cost a request to Slurm's controller.
func (c *Config) Endpoints() (*cluster.Ring, error) {
	r, err := c.Ring()
	if err != nil {
		return nil, err
	}
	withoutPort := r.Where(func(id cluster.ID) bool { return r.Nodes[id].Port == 0 })
	if len(withoutPort) > 0 { // and so this is the first call
		port, err := c.Port()
		if err != nil {
			return nil, err
		}
		for _, id := range withoutPort {
			r.Nodes[id].Port = port
		}
		if c.ringIsSlurms() {
			c.askSlurm().addAddresses(r)
		}
	}
	if err := checkDistinct(r); err != nil {
		return nil, err
	}
	return r, nil
}

// checkDistinct refuses two nodes with the same address and port.
func checkDistinct(r *cluster.Ring) error {
	taken := make(map[cluster.Node]string, r.Size())
	for _, node := range r.Nodes {
		place := cluster.Node{Address: node.Host(), Port: node.Port}
		if other, clash := taken[place]; clash {
			return cli.Usagef("%s and %s are both at %s port %d", other, node.Name, place.Address, place.Port)
		}
		taken[place] = node.Name
	}
	return nil
}
