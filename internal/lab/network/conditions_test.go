//go:build linux

package network

import (
	"reflect"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/common/fault"
)

var rough = Conditions{Delay: fault.Span{From: 10 * time.Millisecond, To: 50 * time.Millisecond}, Loss: 0.2, Duplicate: 0.1, Seed: 7}

// fates throws for many datagrams on one path, and calls between after each.
func fates(c Conditions, between func(dice)) (all [][]time.Duration) {
	d := newDice(c)
	for range 10_000 {
		all = append(all, d.throw(Path{0, 1}, unix.IPPROTO_UDP))
		between(d)
	}
	return all
}

func quiet(dice) {}

func TestChancesAreAsAsked(t *testing.T) {
	var copies [3]int
	for _, delays := range fates(rough, quiet) {
		copies[len(delays)]++
		for _, delay := range delays {
			if !rough.Delay.Covers(delay) {
				t.Fatalf("a delay of %v", delay)
			}
		}
	}
	// Each range is four standard deviations either way.
	if copies[0] < 1840 || copies[0] > 2160 || copies[2] < 690 || copies[2] > 910 {
		t.Errorf("%d were lost and %d duplicated, want about 2000 and 800", copies[0], copies[2])
	}
}

func TestOnlyTheSeedChoosesADatagramsFate(t *testing.T) {
	busy := func(d dice) {
		d.throw(Path{0, 1}, unix.IPPROTO_TCP)
		d.throw(Path{1, 0}, unix.IPPROTO_UDP)
	}
	if !reflect.DeepEqual(fates(rough, quiet), fates(rough, busy)) {
		t.Error("other traffic changed the fates")
	}
	reseeded := rough
	reseeded.Seed++
	if reflect.DeepEqual(fates(rough, quiet), fates(reseeded, quiet)) {
		t.Error("the seed changed nothing")
	}
}

func TestConditionsAsOptions(t *testing.T) {
	for c, options := range map[Conditions]string{
		{Seed: 1}:            "",
		{Loss: 0.5, Seed: 1}: "--loss 0.5 --seed 1",
		{Delay: fault.Span{From: time.Second, To: time.Second}}: "--delay 1 --seed 0",
		rough: "--delay 0.01-0.05 --loss 0.2 --duplicate 0.1 --seed 7",
	} {
		if c.String() != options {
			t.Errorf("got %q, want %q", c, options)
		}
	}
}
