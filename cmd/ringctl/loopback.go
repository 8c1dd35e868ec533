package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
)

var loopbackVerb = &cli.Verb{
	Name: "loopback", Summary: "Print a nodes file that puts every node on a free local port",
	Details:  "With --hold, no other run of this verb gets those ports until stdin ends.",
	Example:  "ringctl loopback >nodes.here",
	Plumbing: true,
	Define: func(base *cli.Call) cli.Action {
		c := configure(base, config.Rules)
		cfg := c.config
		hold := c.Flags.Bool("hold", false, "end the file with an empty line, and stay until stdin ends")
		return func(operands []string) error {
			r, err := cfg.Ring()
			if err = cmp.Or(cli.AtMost(0, operands), err); err != nil {
				return err
			}
			ports, guards := freePorts(r.Size())
			defer func() {
				for _, guard := range guards {
					guard.Close()
				}
			}()
			if len(ports) < r.Size() {
				return errors.New("too few free ports on 127.0.0.1; is the loopback interface up?")
			}
			for id := range r.Nodes {
				r.Nodes[id].Address = "127.0.0.1"
				r.Nodes[id].Port = uint16(ports[id])
			}
			if !*hold {
				return c.Print(nodesFile(r))
			}
			if err := c.Print(nodesFile(r), ""); err != nil {
				return err
			}
			_, err = io.Copy(io.Discard, c.Stdin)
			return err
		}
	},
}

// freePorts takes blocks of ports from below those that the kernel hands out.
// Whoever listens on the first port of a block owns the rest, so two runs that
// start together cannot pick the same one.
func freePorts(count int) (ports []int, guards []net.Listener) {
	const low, block, blocks = 20000, 100, 120
	listen := func(port int) (net.Listener, error) { return net.Listen("tcp4", fmt.Sprint("127.0.0.1:", port)) }
	for _, i := range rand.Perm(blocks) {
		if len(ports) == count {
			break
		}
		first := low + i*block
		guard, err := listen(first)
		if err != nil {
			continue
		}
		guards = append(guards, guard)
		for port := first + 1; port < first+block && len(ports) < count; port++ {
			if probe, err := listen(port); err == nil {
				probe.Close()
				ports = append(ports, port)
			}
		}
	}
	return ports, guards
}
