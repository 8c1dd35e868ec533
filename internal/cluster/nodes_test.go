package cluster

import (
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func read(t rapid.TB, file string) *Ring {
	t.Helper()
	r, err := Read("nodes", strings.NewReader(file), Highest)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// numbered is a nodes file of n0.test, n1.test...
func numbered(size int) string {
	var file strings.Builder
	for i := range size {
		fmt.Fprintf(&file, "n%d.test\n", i)
	}
	return file.String()
}

func TestNodeForms(t *testing.T) {
	longest := strings.Repeat("a", MaxName)
	for line, want := range map[string]Node{
		"Ukko1.Example.":         {Name: "ukko1.example"},
		longest:                  {Name: longest},
		"::ffff:10.0.0.1":        {Name: "10.0.0.1"},
		"2001:DB8:0::1":          {Name: "2001:db8::1"},
		"a b.example":            {Name: "a", Address: "b.example", Port: 0},
		"a 127.0.0.1:05000":      {Name: "a", Address: "127.0.0.1", Port: 5000},
		"a slots=4":              {Name: "a"},
		"a Priority=010 slots=1": {Name: "a", Priority: 10},
		"a h:1 priority=-3":      {Name: "a", Address: "h", Port: 1, Priority: -3},
		"a ::1":                  {Name: "a", Address: "::1", Port: 0},
		"a [::1]":                {Name: "a", Address: "::1", Port: 0},
		"a\t[::1]:80 # a web":    {Name: "a", Address: "::1", Port: 80},
	} {
		got := read(t, line).Nodes
		if !slices.Equal(got, []Node{want}) {
			t.Errorf("%q: got %v, want %v", line, got, want)
		}
	}
}

func TestListsAreTheSameAsSeparateLines(t *testing.T) {
	for list, lines := range map[string]string{
		"node[08-10,20]":                  "node08\nnode09\nnode10\nnode20",
		"a,b\nR[1-2]N1.test":              "a\nb\nr1n1.test\nr2n1.test",
		"a, b ,c , n[1, 3],":              "a\nb\nc\nn1\nn3",
		"n[1-2] slots=4 priority=2":       "n1 priority=2\nn2 priority=2",
		"n[1-2] 10.0.0.[7-8]:80":          "n1 10.0.0.7:80\nn2 10.0.0.8:80",
		"n[1-2] [::1]:[81-82] priority=1": "n1 [::1]:81 priority=1\nn2 [::1]:82 priority=1",
	} {
		got, want := read(t, list).Nodes, read(t, lines).Nodes
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", list, got, want)
		}
	}
}

func TestNodesFileFaults(t *testing.T) {
	for file, want := range map[string]string{
		"":                             "nodes: no nodes",
		"\ufeff# none\r\n\r\n":         "nodes: no nodes",
		"a\n\nA.\n":                    "nodes:3: duplicate name a",
		"::1\n0::1\n":                  "nodes:2: duplicate name ::1",
		"a h:1\nb h:01\n":              "nodes:2: duplicate address: b has the same address and port as a",
		"a\nb a\n":                     "nodes:2: duplicate address",
		"a b c\n":                      `nodes:1: unexpected "c"`,
		"a priority=high":              "want a whole number",
		"a priority=0x10":              "want a whole number",
		"a priority=2147483648":        "want a whole number",
		"a priority=1 priority=2":      "priority is given twice",
		"a slots=":                     "want a number",
		"a prio=1":                     `unexpected "prio=1"`,
		"a:5000\n":                     "a port goes with an address",
		"a 5000\n":                     "a port goes with one",
		"a h:0\n":                      "out of range",
		"a h:\n":                       "not a decimal number",
		"a :80\n":                      "not a host name",
		"a;b\n":                        `"a;b" is not a host name`,
		"n[1-3]\nn2\n":                 "nodes:2: duplicate name n2",
		"a\nn[3-1]\n":                  `nodes:2: "n[3-1]": the range "3-1" runs backwards`,
		"n[1-2] h:1\n":                 `"n[1-2]" has 2, but "h:1" has 1`,
		"a h[1-2]\n":                   `"a" has 1, but "h[1-2]" has 2`,
		"a[1-6000]\nb[1-6000]\n":       "nodes:2: more than the limit of 10,000 nodes",
		"../a\n":                       "not a host name",
		"10.0.0.256\n":                 "not a host name",
		"fe80::1%$(x)\n":               "not a host name",
		strings.Repeat("a", MaxName+1): "limit of 246 bytes",
		numbered(MaxNodes + 1):         "nodes:10001: more than the limit of 10,000 nodes",
	} {
		_, err := Read("nodes", strings.NewReader(file), Highest)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", file, err, want)
		}
	}
}

func TestNodesFileIsTheSameHoweverTyped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(s ...string) string { return rapid.SampledFrom(s).Draw(t, "spelling") }
		clean := numbered(rapid.IntRange(1, 12).Draw(t, "size"))
		end, typed := pick("\n", "\r\n", "\r"), pick("", "\ufeff")
		for _, name := range strings.Fields(clean) {
			typed += pick("", end, " # note"+end) + pick("", " ", "\t") + pick(name, strings.ToUpper(name), name+".") + pick("", "  ", " # a b c") + end
		}
		got, want := read(t, strings.TrimSuffix(typed, pick("", end))), read(t, clean)
		if !slices.Equal(got.Nodes, want.Nodes) || !slices.Equal(got.Rank, want.Rank) {
			t.Fatalf("%q gave %v", typed, got.Nodes)
		}
	})
}

// FuzzRead wants every accepted name to be plain text to a shell, and to find its own node.
func FuzzRead(f *testing.F) {
	for _, file := range []string{"a\nb\n", "\ufeffA.b. [::1]:80\r\na # c", "10.0.0.1\n::ffff:1.2.3.4 h", "\xff\xfea\x00", "a\na.b\na.c", "n[1-3], x h:[1-4] priority=-1 slots=2", "u@a:4\na 4 q@a"} {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		for _, read := range []func(string, io.Reader, Order) (*Ring, error){Read, ReadHostFile} {
			r, err := read("nodes", strings.NewReader(file), Highest)
			if err != nil {
				wantPrintable(t, err)
				continue
			}
			wantPlainNames(t, r)
		}
	})
}

func wantPlainNames(t *testing.T, r *Ring) {
	for id, node := range r.Nodes {
		if strings.Trim(node.Name+node.Address, "abcdefghijklmnopqrstuvwxyz0123456789.:_-") != "" || node.Host()[0] == '-' {
			t.Fatalf("accepted %v", node)
		}
		found, err := r.Find(node.Name)
		if found != ID(id) {
			t.Fatalf("%s is node %d, but was found as %d, %v", node.Name, id, found, err)
		}
	}
}

func wantPrintable(t *testing.T, err error) {
	if len(err.Error()) > 1000 || strings.ContainsFunc(err.Error(), func(r rune) bool { return r < ' ' || r == 0x7f }) {
		t.Fatalf("unfit for a terminal: %q", err)
	}
}

func TestRanking(t *testing.T) {
	for _, ascending := range []string{
		"ukko008 ukko009 ukko010 ukko922 ukko1008",
		"ukko2 ukko2-9 ukko2-10 ukko3-1",
		"zed1 abe2",
		"alpha beta a0",
		"a07 a7 b7",
		"a1.zone9.test a2.zone1.test",
		"n18446744073709551615 n18446744073709551616 n100000000000000000000",
		"ukko999 9.0.0.200 10.0.0.9 10.0.0.10 ::9 ::a ::10",
	} {
		want := strings.Fields(ascending)
		rapid.Check(t, func(t *rapid.T) {
			file := strings.Join(rapid.Permutation(want).Draw(t, "file"), "\n")
			high := read(t, file)
			low, _ := Read("nodes", strings.NewReader(file), Lowest)
			for id, node := range high.Nodes {
				if want[high.Rank[id]] != node.Name || want[len(want)-1-int(low.Rank[id])] != node.Name {
					t.Fatalf("%s ranks %d, and %d for lowest, in %v", node.Name, high.Rank[id], low.Rank[id], want)
				}
			}
		})
	}
}

func TestPriorityComesBeforeEitherOrder(t *testing.T) {
	const file = "n1\nn2 priority=5\nn3 priority=-1\nn4 priority=5\nn5 priority=0\n"
	for order, want := range map[Order][]int32{Highest: {1, 3, 0, 4, 2}, Lowest: {2, 4, 0, 3, 1}} {
		r, err := Read("nodes", strings.NewReader(file), order)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(r.Rank, want) {
			t.Errorf("%s: got the ranks %v, want %v", order, r.Rank, want)
		}
	}
}

func TestNumbers(t *testing.T) {
	for name, want := range map[string]string{"ukko008.hpc2.test": "8", "ukko2-010": "2 10", "n000": "0", "login": ""} {
		got := strings.Join(Numbers(name), " ")
		if got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
