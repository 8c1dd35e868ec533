//go:build linux

package homework

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"ringcat/internal/lab"
	"ringcat/internal/lab/network"
)

// domain is the assignment's. The lab's hosts have no route to the real ones.
const domain = ".hpc.cs.helsinki.fi"

// A scenario is a ring, and what happens to it.
type scenario struct {
	name    string
	numbers []int // of the hosts, in file order
	port    int
	shared  bool // the hosts share one directory
	order   startOrder
	fault   fault
	// about says what is special, as the end of a sentence.
	about string
}

// A startOrder is a way to type the command on each host.
type startOrder string

const (
	firstLast  startOrder = "first-last"  // the first node of the file, once all the others listen
	firstFirst startOrder = "first-first" // in file order, with a pause after each
	together   startOrder = "together"
)

// typingPause is the time between two starts, in file order.
const typingPause = 500 * time.Millisecond

type fault int

const (
	noFault       fault = iota
	highestAbsent       // the highest host never starts
	restart             // one host is killed once it listens, and started again with the others
	split               // the first two hosts are cut off from the rest
)

// examples is the assignment's example in each start order, the most tolerant first.
func examples() []scenario {
	example := func(order startOrder, about string) scenario {
		return scenario{name: string(order), numbers: []int{572, 411, 586, 406}, port: 50001, shared: true, order: order, about: about}
	}
	return []scenario{
		example(firstLast, "when the first node starts last"),
		example(firstFirst, "when the hosts start in file order, half a second apart"),
		example(together, "when the hosts start together"),
	}
}

// variations gives the other scenarios, in one start order. All their numbers
// have three digits, so that text ranks them rightly, except where that is the point.
func variations(seed uint64, order startOrder) (required, beyond []scenario) {
	random := rand.New(rand.NewPCG(seed, 0))
	// ring has its highest number at a given place.
	ring := func(size, place int) []int {
		numbers := random.Perm(900)[:size]
		for i := range numbers {
			numbers[i] += 100
		}
		highest := slices.Index(numbers, slices.Max(numbers))
		numbers[place], numbers[highest] = numbers[highest], numbers[place]
		return numbers
	}
	required = []scenario{
		{name: "highest-first", numbers: ring(5, 0)},
		{name: "highest-last", numbers: ring(4, 3)},
		{name: "seven-hosts", numbers: ring(7, 4), shared: true},
	}
	beyond = []scenario{
		{name: "four-digits", numbers: []int{922, 411, 1008, 950}, about: "over ukko950 and ukko922"},
		{name: "leading-zeros", numbers: []int{77, 8, 90, 19}, about: "over ukko008, ukko019 and ukko077"},
		{name: "absent", numbers: ring(5, 2), fault: highestAbsent, about: "when the highest host never starts"},
		{name: "restart", numbers: ring(4, 2), fault: restart, about: "when a host is killed while it waits, and started again with the others"},
		{name: "split", numbers: ring(5, 3), fault: split},
	}
	for _, scenarios := range [][]scenario{required, beyond} {
		for i := range scenarios {
			scenarios[i].order, scenarios[i].port = order, 20000+random.IntN(10000)
		}
	}
	return required, beyond
}

func (s scenario) hosts() []lab.Host {
	var hosts []lab.Host
	for i, number := range s.numbers {
		hosts = append(hosts, lab.Host{Name: fmt.Sprintf("ukko%03d%s", number, domain), Address: network.Host(i).Address()})
	}
	return hosts
}

// present lists the hosts that start.
func (s scenario) present() []network.Host {
	all := lab.Every(s.hosts())
	if s.fault != highestAbsent {
		return all
	}
	highest := slices.Index(s.numbers, slices.Max(s.numbers))
	return slices.Delete(all, highest, highest+1)
}

// winner is the present host with the highest number.
func (s scenario) winner() network.Host {
	return slices.MaxFunc(s.present(), func(a, b network.Host) int { return s.numbers[a] - s.numbers[b] })
}

// files are the two that a grader puts in the working directory.
func (s scenario) files() map[string]string {
	nodes := strings.Join(lab.FullNames(s.hosts()), "\n") + "\n"
	return map[string]string{"nodes": nodes, "port": fmt.Sprintln(s.port)}
}

func (s scenario) steps() []lab.Step {
	hosts := s.present()
	var steps []lab.Step
	if s.fault == split {
		steps = append(steps, lab.Step{Action: lab.Block, Hosts: hosts[:2], Others: hosts[2:]})
	}
	if s.fault == restart {
		// No election can be under way yet, so the verdict does not hang on a race.
		victim := hosts[1:2]
		for _, action := range []lab.Action{lab.Start, lab.AwaitListening, lab.Crash} {
			steps = append(steps, lab.Step{Action: action, Hosts: victim})
		}
	}

	switch s.order {
	case firstLast:
		steps = append(steps,
			lab.Step{Action: lab.Start, Hosts: hosts[1:]},
			lab.Step{Action: lab.AwaitListening, Hosts: hosts[1:]},
			lab.Step{Action: lab.Start, Hosts: hosts[:1]})
	case firstFirst:
		for i := range hosts {
			steps = append(steps, lab.Step{At: time.Duration(i) * typingPause, Action: lab.Start, Hosts: hosts[i : i+1]})
		}
	case together:
		steps = append(steps, lab.Step{Action: lab.Start, Hosts: hosts})
	}
	return steps
}
