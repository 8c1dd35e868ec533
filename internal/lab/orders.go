//go:build linux

package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"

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

// Ask returns when the router has followed an order, with the addresses that it added.
func (c *Cluster) Ask(order Order) ([]string, error) {
	var a answer
	router, err := net.Dial("unix", c.socket)
	if err == nil {
		defer router.Close()
		err = errors.Join(json.NewEncoder(router).Encode(order), json.NewDecoder(router).Decode(&a))
	}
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
	listener, err := net.Listen("unix", c.socket)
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
