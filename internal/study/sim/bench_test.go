package sim_test

import (
	"runtime"
	"testing"
	"time"

	"ringcat/internal/cluster"
	"ringcat/internal/election/elect"
	"ringcat/internal/study/sim"
)

// A pace is messages over time, in runs that kept their promises.
type pace struct {
	messages int64
	took     time.Duration
}

func (p *pace) run(b *testing.B, s *sim.Scenario) {
	began := time.Now()
	result, err := s.Run(sim.Hooks{})
	p.took += time.Since(began)
	if err == nil {
		err = s.Check(result)
	}
	if err != nil {
		b.Fatal(err)
	}
	p.messages += result.Messages
}

func (p *pace) each() float64 { return float64(p.took.Nanoseconds()) / float64(p.messages) }

// BenchmarkMillion sets controlled distance on a million ids beside a tenth of
// that. MiB is all that the process has taken from the system.
func BenchmarkMillion(b *testing.B) {
	var small, large pace
	for b.Loop() {
		small.run(b, scenario("controlled-distance", 100_000, sim.Random, cluster.Highest, 1))
		large.run(b, scenario("controlled-distance", 1_000_000, sim.Random, cluster.Highest, 1))
		small.run(b, scenario("controlled-distance", 100_000, sim.Random, cluster.Highest, 2))
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys>>20), "MiB")
	b.ReportMetric(1e3/large.each(), "Mmessages/s")
	b.ReportMetric(large.each()/small.each(), "cost/cost-at-100k")
}

func BenchmarkAlgorithms(b *testing.B) {
	for _, algorithm := range elect.Algorithms {
		b.Run(algorithm.Name, func(b *testing.B) {
			var p pace
			for b.Loop() {
				p.run(b, scenario(algorithm.Name, 1000, sim.Random, cluster.Highest, 1))
			}
			b.ReportMetric(1e3/p.each(), "Mmessages/s")
		})
	}
}
