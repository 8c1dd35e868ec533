package elect_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"ringcat/internal/cluster"
	"ringcat/internal/election/elect"
	"ringcat/internal/study/sim"
)

var tokens = &elect.Kind{Word: "TOKENS", SendAfterDecision: true}

const startingBalance = 100

// A trader holds an election and meanwhile pays tokens along the same links.
// Its state, which is what a snapshot saves, is its balance.
type trader struct {
	elect.Machine
	self     cluster.ID
	partners []cluster.ID
	random   *rand.Rand
	balance  int32
	payments int // left to make
}

func trading(a *elect.Algorithm, random *rand.Rand) *elect.Algorithm {
	kinds := append([]*elect.Kind{tokens}, a.Kinds...)
	return &elect.Algorithm{Protocol: elect.Protocol{Name: "trading", Kinds: kinds}, Links: a.Links, New: func(env *elect.Env, self cluster.ID) elect.Machine {
		partners := env.Where(func(id cluster.ID) bool {
			return id == env.Next(self) && id != self || a.Links == elect.TwoWay && id == env.Previous(self) || a.Links == elect.Mesh && id != self
		})
		return &trader{a.New(env, self), self, partners, random, startingBalance, 20 * env.Size()}
	}}
}

func (t *trader) State() elect.State { return elect.State(strconv.Itoa(int(t.balance))) }

func (t *trader) Wake(out *elect.Effects) {
	t.Machine.Wake(out)
	t.pay(out)
}

func (t *trader) Receive(m elect.Message, out *elect.Effects) {
	if m.Kind != tokens {
		t.Machine.Receive(m, out)
		return
	}
	t.balance += m.N
	t.pay(out)
}

func (t *trader) Resolved(s elect.Send, o elect.Outcome, out *elect.Effects) {
	if s.Kind != tokens {
		t.Machine.Resolved(s, o, out)
	}
}

func (t *trader) pay(out *elect.Effects) {
	if t.payments--; t.payments < 0 || len(t.partners) == 0 {
		return
	}
	payment := elect.Message{Kind: tokens, From: t.self, N: t.random.Int32N(t.balance + 1)}
	t.balance -= payment.N
	out.Sends = append(out.Sends, elect.Send{Message: payment, To: t.partners[t.random.IntN(len(t.partners))]})
}

// An audit counts the runs whose snapshots...
type audit struct {
	short, over int // hold too few tokens, or too many
	inFlight    int // have some in a channel
}

const audits = 100

func audited(t *testing.T, algorithm *elect.Algorithm, mode string, vary func(*sim.Scenario)) (a audit) {
	for seed := range uint64(audits) {
		size := 2 + int(seed%7)
		s := &sim.Scenario{
			Algorithm: trading(algorithm, rand.New(rand.NewPCG(seed, 0))), Mode: must(elect.Find(elect.Modes, mode)),
			Nodes: must(sim.Random.Arrange(algorithm, size, cluster.Highest, seed)), Seed: seed, Delay: sim.RandomDelay,
		}
		vary(s)
		saved, balances, inFlight := 0, 0, 0
		must(s.Run(sim.Hooks{Saved: func(_ cluster.ID, snapshot *elect.Snapshot) {
			saved++
			balances += must(strconv.Atoi(string(snapshot.State)))
			for _, channel := range snapshot.Channels {
				for _, m := range channel.Messages {
					if m.Kind == tokens {
						inFlight += int(m.N)
					}
				}
			}
		}}))
		if saved != size {
			t.Fatalf("seed %d: %d of %d nodes saved", seed, saved, size)
		}
		if total := balances + inFlight; total < size*startingBalance {
			a.short++
		} else if total > size*startingBalance {
			a.over++
		}
		a.inFlight += min(inFlight, 1)
	}
	return a
}

func TestOnlyChandyLamportSavesEveryToken(t *testing.T) {
	fifo := func(*sim.Scenario) {}
	network := func(s *sim.Scenario) { s.Wait = 1000 * sim.Unit }
	reordered := func(s *sim.Scenario) { s.Reorder = true }
	for _, algorithm := range elect.Algorithms {
		t.Run(algorithm.Name, func(t *testing.T) {
			for _, links := range []func(*sim.Scenario){fifo, network} {
				if a := audited(t, algorithm, "chandy-lamport", links); a.short+a.over > 0 || a.inFlight < audits/2 {
					t.Errorf("chandy-lamport: %+v, want every total right, and mostly thanks to the channels", a)
				}
			}
			for _, mode := range []string{"announce", "coordinator"} {
				if a := audited(t, algorithm, mode, fifo); a.short < audits/2 {
					t.Errorf("%s: %+v, want it to miss tokens", mode, a)
				}
			}
			if a := audited(t, algorithm, "chandy-lamport", reordered); a.short+a.over == 0 {
				t.Errorf("chandy-lamport: %+v, want it to need FIFO links", a)
			}
		})
	}
}
