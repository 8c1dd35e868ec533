package ring

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"ringcat/internal/cluster"
	"ringcat/internal/common/text"
)

const five = "a.test\nb.test\ntwin.x\ntwin.y\n::1\n"

func TestOtherPeoplesSpellings(t *testing.T) {
	r := read(t, five)
	for want, spellings := range map[string][]string{
		"E []":                    {"E []", "E[]", " E [ ] \r\n"},
		"E [a.test, b.test]":      {"E [a.test, b.test]", "E[a,b]", "E  [ a ,\tB.TEST. ]\r"},
		"C [twin.y, ::1, a.test]": {"C [twin.y, 0:0::1, a]"},
	} {
		for _, s := range spellings {
			if line, err := Parse(r, s); err != nil || Format(r, line) != want {
				t.Errorf("%q: got %v, %v; want %s", s, line, err, want)
			}
		}
	}
}

func TestRefusedLines(t *testing.T) {
	r := read(t, five)
	for want, lines := range map[string][]string{
		"not an E or C line":                   {"", "E", "E a", "E [a", "E a]", "[a]", "e [a]", "X [a]", "EC [a]", "E [a] b", "GET / HTTP/1.1"},
		"is not a host name":                   {"E [a,]", "E [,]", "E [a b]", "E [[a]]", "E [$(b)]", "E [a] E [b]"},
		"is not one of the nodes":              {"E [z]", "E [a, b.other]"},
		"twin is short for more than one":      {"E [twin]"},
		"a.test is named twice":                {"E [a, a]", "C [a, b, A.test]", "E [b, a, ::1, a]"},
		"of 5 nodes took part, and a majority": {"C []", "C [a, b]"},
		"limit of 4 MiB":                       {"E [a" + strings.Repeat(" ", text.MaxLine) + "]"},
	} {
		for _, line := range lines {
			if _, err := Parse(r, line); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.30q: got %v, want %q", line, err, want)
			}
		}
	}
}

func TestTheLargestRingFitsInALine(t *testing.T) {
	r := read(t, strings.ReplaceAll(numbered(cluster.MaxNodes), ".test", "."+strings.Repeat("x", cluster.MaxName-len("n10000."))))
	all := r.Where(func(cluster.ID) bool { return true })
	line, err := Parse(r, Format(r, Line{C, ListOf(&r.Topology, all)}))
	if err != nil || !slices.Equal(line.IDs(), all) || line.Winner() != cluster.MaxNodes-1 {
		t.Fatalf("the C line was not read back: %v", err)
	}
}

func TestLinesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, ids := someNodes(t)
		line, err := Parse(r, Format(r, Line{E, ListOf(&r.Topology, ids)}))
		if err != nil || line.Letter != E || !slices.Equal(line.IDs(), ids) {
			t.Fatalf("E %v came back as %v, %v", ids, line, err)
		}
		if _, err := Parse(r, Format(r, Line{C, line.List})); (err == nil) != (2*len(ids) > r.Size()) {
			t.Fatalf("a C with %d of %d: %v", len(ids), r.Size(), err)
		}
	})
}

func TestWinnerWithoutANodesFile(t *testing.T) {
	const s = "C [ukko922, ukko1008,ukko008]"
	for order, want := range map[cluster.Order]string{cluster.Highest: "ukko1008", cluster.Lowest: "ukko008"} {
		r, err := FromLine(s, order)
		if err != nil {
			t.Fatal(err)
		}
		if line, err := Parse(r, s); err != nil || r.Name(line.Winner()) != want {
			t.Errorf("%s: got %v, %v; want %s", order, line, err, want)
		}
	}
	for _, s := range []string{"E []", "E [a, a]", "E [a b]", "a"} {
		if _, err := FromLine(s, cluster.Highest); err == nil {
			t.Errorf("%q made a ring", s)
		}
	}
}

// FuzzParse wants whatever is accepted to have one form, which means the same.
func FuzzParse(f *testing.F) {
	for _, s := range []string{"E []", "E[a,B.test.]\r", "C [twin.x, ::1, b]", "C [a]", "E [a, a]", "E [\x1b]"} {
		f.Add(s)
	}
	r := read(f, five)
	f.Fuzz(func(t *testing.T, s string) {
		line, err := Parse(r, s)
		if err != nil {
			if len(err.Error()) > 1000 || strings.ContainsFunc(err.Error(), unicode.IsControl) {
				t.Fatalf("unfit for a terminal: %q", err)
			}
			return
		}
		again, err := Parse(r, Format(r, line))
		if err != nil || again.Letter != line.Letter || !slices.Equal(again.IDs(), line.IDs()) {
			t.Fatalf("%q is written %q, which gives %v", s, Format(r, line), err)
		}
		if distinct := slices.Compact(slices.Sorted(slices.Values(line.IDs()))); len(distinct) != line.Len() {
			t.Fatalf("%q repeats a node", s)
		}
	})
}
