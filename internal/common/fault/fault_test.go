package fault

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

var abcd = Nodes[int]{Count: 4, Find: func(name string) (int, error) {
	place := slices.Index([]string{"a", "b", "c", "d-1"}, name)
	if place < 0 {
		return 0, fmt.Errorf("no node %q", name)
	}
	return place, nil
}}

// check wants each value to be read as given, or refused with the words after "!".
func check[T any](t *testing.T, parse func(string) (T, error), show func(T) string, cases map[string]string) {
	t.Helper()
	for value, want := range cases {
		got, err := parse(value)
		refusal, refused := strings.CutPrefix(want, "!")
		if refused && (err == nil || !strings.Contains(err.Error(), refusal)) || !refused && (err != nil || show(got) != want) {
			t.Errorf("%q: got %s, %v; want %s", value, show(got), err, want)
		}
	}
}

func TestNotation(t *testing.T) {
	moments := func(value string) ([]Moment[int], error) { return ParseList(value, abcd.ParseMoment) }
	check(t, moments, func(m []Moment[int]) string { return fmt.Sprint(m) }, map[string]string{
		"b@2": "[{1 2s}]", "a@500ms, d-1 @ 0.5": "[{0 500ms} {3 500ms}]", "a@010": "[{0 10s}]",
		"a": "!say when", "a@1,": "!say when", "z@1": `!no node "z"`,
		"a@soon": "!want a time", "a@-1": "!want a time", "a@1-2": "!want a time", "a@1000001": "!want a time",
	})
	check(t, abcd.ParsePeriod, func(p Period[int]) string { return fmt.Sprint(p.Node, " ", p.Span) }, map[string]string{
		"d-1@1-2.5": "3 1-2.5", "a@100ms-1": "0 0.1-1", "a@3": "0 3",
		"a@2-2": "!must end after", "a@2-1": "!must end after", "a@0-0": "!must end after", "a@1-": "!want a time",
	})
	check(t, abcd.ParsePartition, func(p Partition[int]) string { return fmt.Sprint(p.Side, p.Others(4), p.Span) }, map[string]string{
		"b": "[1] [0 2 3] 0", "a,b/d-1@5-20": "[0 1] [3] 5-20", "a/b@500ms": "[0] [1] 0.5",
		"a/a": "!two sides", "a,b/b,c": "!two sides", "a,b,c,d-1": "!two sides", "a/": "!no node", "a@3-1": "!must end after",
	})
	check(t, ParseDelay, Span.String, map[string]string{
		"20ms": "0.02-0.02", "1-5": "1-5", "2-2": "2-2", "0-1": "0-1",
		"5-1": "!must end after", "10-50ms": "!give each end its unit", "": "!want a time",
	})
	check(t, ParseChance, func(p float64) string { return fmt.Sprint(p) }, map[string]string{
		"0": "0", "0.25": "0.25", "1": "1", "20%": "0.2", "20": "!want a chance", "NaN": "!want a chance", "-0.1": "!want a chance",
	})
}

func TestWhomAndWhenAPartitionSeparates(t *testing.T) {
	for value, want := range map[string]string{"a,b": "02 03 12 13 20 21 30 31", "a,b/c": "02 12 20 21"} {
		p, _ := abcd.ParsePartition(value + "@1-3")
		var pairs []string
		for i := range 16 {
			if p.Separates(i/4, i%4) {
				pairs = append(pairs, fmt.Sprintf("%d%d", i/4, i%4))
			}
		}
		if strings.Join(pairs, " ") != want {
			t.Errorf("%s separates %v, want %s", value, pairs, want)
		}
		if p.Covers(0) || !p.Covers(time.Second) || p.Covers(3*time.Second) {
			t.Errorf("%s covers the wrong times", p.Span)
		}
	}
}
