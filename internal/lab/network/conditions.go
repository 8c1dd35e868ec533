//go:build linux

package network

import (
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/common/fault"
)

// Conditions are what the network does to every packet between two hosts.
type Conditions struct {
	Delay           fault.Span // picked anew for each packet, so a range reorders them
	Loss, Duplicate float64    // chances
	Seed            uint64
}

// ArePerfect reports whether every packet arrives once, and at once.
func (c Conditions) ArePerfect() bool { return c.Delay.To == 0 && c.Loss == 0 && c.Duplicate == 0 }

// String gives the options that ask for these conditions.
func (c Conditions) String() string {
	var options string
	switch {
	case c.ArePerfect():
		return ""
	case c.Delay.From != c.Delay.To:
		options = fmt.Sprintf("--delay %s ", c.Delay)
	case c.Delay.From > 0:
		options = fmt.Sprintf("--delay %s ", fault.Span{From: c.Delay.From})
	}
	if c.Loss > 0 {
		options += fmt.Sprintf("--loss %g ", c.Loss)
	}
	if c.Duplicate > 0 {
		options += fmt.Sprintf("--duplicate %g ", c.Duplicate)
	}
	return fmt.Sprintf("%s--seed %d", options, c.Seed)
}

// dice decide each packet's fate. Every path has dice of its own for UDP, so
// the fate of its nth datagram depends on the seed, and on no other traffic.
type dice struct {
	Conditions
	sources map[lane]*rand.Rand
}

type lane struct {
	Path
	isUDP bool
}

func newDice(c Conditions) dice { return dice{c, map[lane]*rand.Rand{}} }

// throw gives the delay of each copy of a packet that is to arrive: none, one or two.
func (d dice) throw(path Path, protocol byte) []time.Duration {
	if d.ArePerfect() {
		return []time.Duration{0}
	}
	source := d.source(lane{path, protocol == unix.IPPROTO_UDP})
	// All four are drawn each time, so that one option does not change what another does.
	lost := source.Float64() < d.Loss
	doubled := source.Float64() < d.Duplicate
	delays := []time.Duration{d.delay(source), d.delay(source)}
	switch {
	case lost:
		return nil
	case doubled:
		return delays
	default:
		return delays[:1]
	}
}

func (d dice) delay(source *rand.Rand) time.Duration {
	return d.Delay.From + time.Duration(source.Float64()*float64(d.Delay.To-d.Delay.From))
}

func (d dice) source(l lane) *rand.Rand {
	if d.sources[l] == nil {
		number := 2 * (uint64(l.From)*MaxHosts + uint64(l.To))
		if l.isUDP {
			number++
		}
		d.sources[l] = rand.New(rand.NewPCG(d.Seed, number))
	}
	return d.sources[l]
}
