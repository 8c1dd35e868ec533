package local

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"

	"ringcat/internal/cluster"
)

// moveToLoopback gives each node a free port of 127.0.0.1. No other trial gets
// those ports until release is called.
//
// The ports come in blocks, from below those that the kernel hands out. Whoever
// listens on the first port of a block owns the rest.
func moveToLoopback(nodes []cluster.Node) (release func(), err error) {
	const low, block, blocks = 20000, 100, 120
	var guards []net.Listener
	release = func() {
		for _, guard := range guards {
			guard.Close()
		}
	}
	for _, i := range rand.Perm(blocks) {
		first := low + i*block
		guard, err := listen(first)
		if err != nil {
			continue
		}
		guards = append(guards, guard)
		for port := first + 1; port < first+block && len(nodes) > 0; port++ {
			if probe, err := listen(port); err == nil {
				probe.Close()
				nodes[0].Address = "127.0.0.1"
				nodes[0].Port = uint16(port)
				nodes = nodes[1:]
			}
		}
		if len(nodes) == 0 {
			return release, nil
		}
	}
	release()
	return nil, errors.New("too few free ports on 127.0.0.1; is the loopback interface up?")
}

func listen(port int) (net.Listener, error) {
	return net.Listen("tcp4", fmt.Sprint("127.0.0.1:", port))
}
