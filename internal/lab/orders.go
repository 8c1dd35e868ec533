//go:build linux

package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"

	"ringcat/internal/lab/network"
)

// An Order asks the router of Up to change its network.
type Order struct {
	Block      []network.Path
	Heal       bool
	AddAddress []network.Host
}

// An answer is what the router says when it has followed an Order.
type answer struct {
	Added   []string
	Failure string
}

// atRouterSocket calls use with a path to the router's socket. The kernel takes
// only a short path for a socket, and the folder's may be long.
func (c *Cluster) atRouterSocket(use func(path string) error) error {
	folder, err := os.Open(c.dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), routerSocket))
}

// Ask returns when the router has followed an order, with the addresses that it added.
func (c *Cluster) Ask(order Order) ([]string, error) {
	var a answer
	err := c.atRouterSocket(func(path string) error {
		router, err := net.Dial("unix", path)
		if err != nil {
			return err
		}
		defer router.Close()
		return errors.Join(json.NewEncoder(router).Encode(order), json.NewDecoder(router).Decode(&a))
	})
	if err != nil {
		return nil, fmt.Errorf("the lab's router does not answer: %w", err)
	}
	if a.Failure != "" {
		return nil, errors.New(a.Failure)
	}
	return a.Added, nil
}

// takeOrders has this process follow orders, one at a time, until it ends.
func (c *Cluster) takeOrders(n *network.Network) error {
	var listener net.Listener
	err := c.atRouterSocket(func(path string) (err error) {
		listener, err = net.Listen("unix", path)
		return err
	})
	if err != nil {
		return err
	}
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				listener.Close() // so that nobody waits for an answer
				return
			}
			var order Order
			if json.NewDecoder(caller).Decode(&order) == nil {
				_ = json.NewEncoder(caller).Encode(order.follow(n)) // the caller may have gone
			}
			caller.Close()
		}
	}()
	return nil
}

func (o Order) follow(n *network.Network) (a answer) {
	err := n.Block(o.Block)
	if o.Heal {
		err = errors.Join(err, n.Heal())
	}
	for _, host := range o.AddAddress {
		address, addErr := n.AddAddress(host)
		a.Added = append(a.Added, address.String())
		err = errors.Join(err, addErr)
	}
	if err != nil {
		a.Failure = err.Error()
	}
	return a
}
