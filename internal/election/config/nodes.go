package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
	"ringcat/internal/election/ring"
)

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
	if c.PortNumber != 0 {
		return uint16(c.PortNumber), nil
	}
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
