package hostlist

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ringcat/test/rig"
)

func TestExpand(t *testing.T) {
	for list, want := range map[string]string{
		"login":               "login",
		"a,b,,c,":             "a b c",
		"node[01-03,20]":      "node01 node02 node03 node20",
		"n[9-11,5],gpu3":      "n9 n10 n11 n5 gpu3",
		"n[098-100]":          "n098 n099 n100",
		"n[8-010]":            "n8 n9 n10",
		"r[1-2]n[1-2]":        "r1n1 r1n2 r2n1 r2n2",
		"n[1-2]-ib.test":      "n1-ib.test n2-ib.test",
		"10.0.0.[7-8]":        "10.0.0.7 10.0.0.8",
		"fd00::[1-2]":         "fd00::1 fd00::2",
		"[::1]:[81-82],[::2]": "[::1]:81 [::1]:82 [::2]",

		"[9223372036854775807]": "9223372036854775807",
	} {
		got, err := Expand(list)
		if err != nil || !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s: got %q, %v, want %s", list, got, err, want)
		}
	}
}

func TestExpandRefuses(t *testing.T) {
	for list, want := range map[string]string{
		",":         "has no name",
		"n[1":       "a [ is not closed",
		"n1]":       "a ] has no [",
		"n[[1]]":    `not "[1"`,
		"n[]":       `not ""`,
		"n[1,]":     `not ""`,
		"n[1-]":     `not "1-"`,
		"n[a-c]":    `not "a-c"`,
		"n[1..3]":   `not "1..3"`,
		"n[01:03]":  `not "01:03"`,
		"n[+1-2]":   `not "+1-2"`,
		"n[3-1]":    `"3-1" runs backwards`,
		"n[\x1b[H]": `not "\x1b[H"`,

		"n[1-99999999999999999999]":               "too large a number",
		strings.Repeat("a", MaxName-1) + "[9-10]": "limit of 253 bytes",
		strings.Repeat("[1]", 1<<20):              "limit of 253 bytes",
	} {
		_, err := Expand(list)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", list, err, want)
		}
	}
}

func TestListPastTheLimitIsNotExpanded(t *testing.T) {
	names, err := Expand("r[1-100]n[1-100]")
	if len(names) != MaxHosts {
		t.Errorf("at the limit: got %d names, %v", len(names), err)
	}
	for _, list := range []string{
		"n[0-10000]",
		"r[1-100]n[1-100],login",
		"n[1-9223372036854775807]",
		"n[0-9223372036854775807,0-9223372036854775807]", // the sum is 2^64
		"r[1-4294967296]n[1-4294967296]",                 // and so is the product
	} {
		allocations := testing.AllocsPerRun(1, func() { _, err = Expand(list) })
		if !errors.Is(err, ErrTooMany) || allocations > 100 {
			t.Errorf("%s: got %v after %v allocations", list, err, allocations)
		}
	}
}

// FuzzExpand wants every list to stay within the limits, and its names, joined
// by commas, to be the same list.
func FuzzExpand(f *testing.F) {
	for _, list := range []string{"a,b", "node[01-16,20]", "r[1-2]n[1-4].test,,x", "n[0-10000]", "[::1]:[1-2]", "n[1"} {
		f.Add(list)
	}
	f.Fuzz(func(t *testing.T, list string) {
		names, err := Expand(list)
		if err != nil {
			if len(err.Error()) > 1000 || strings.ContainsFunc(err.Error(), func(r rune) bool { return r < ' ' }) {
				t.Fatalf("unfit for a terminal: %q", err)
			}
			return
		}
		if len(names) == 0 || len(names) > MaxHosts {
			t.Fatalf("got %d names", len(names))
		}
		again, err := Expand(strings.Join(names, ","))
		if !slices.Equal(again, names) {
			t.Fatalf("%q expands again to %q, %v", names, again, err)
		}
	})
}

// randomList keeps to what Slurm reads: no text after a name's last bracket.
// It has at most two brackets in a name, since Slurm orders three differently.
func randomList(random *rand.Rand) string {
	var items []string
	for range 1 + random.IntN(3) {
		item := []string{"n", "gpu-", "rack7.node", "10.0.0."}[random.IntN(4)]
		for i := range random.IntN(3) {
			var ranges []string
			for range 1 + random.IntN(3) {
				first := []int{0, 7, 95, 998}[random.IntN(4)] + random.IntN(4)
				part := fmt.Sprintf("%0*d", random.IntN(5), first)
				if random.IntN(3) > 0 {
					part += fmt.Sprintf("-%0*d", random.IntN(5), first+random.IntN(5))
				}
				ranges = append(ranges, part)
			}
			item += strings.Repeat("x", i) + "[" + strings.Join(ranges, ",") + "]"
		}
		items = append(items, item)
	}
	return strings.Join(items, ",")
}

func TestExpandAgreesWithScontrol(t *testing.T) {
	rig.Need(t, "scontrol")
	// Without a configuration file, scontrol would look for one on the network.
	conf := filepath.Join(t.TempDir(), "slurm.conf")
	if err := os.WriteFile(conf, []byte("ClusterName=test\nSlurmctldHost=localhost\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SLURM_CONF", conf)
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		list := randomList(random)
		want, err := exec.Command("scontrol", "show", "hostnames", list).CombinedOutput()
		if err != nil {
			t.Fatalf("scontrol on %s: %v: %s", list, err, want)
		}
		got, err := Expand(list)
		if !slices.Equal(got, strings.Fields(string(want))) {
			t.Fatalf("%s: got %q, %v, but scontrol gives %q", list, got, err, want)
		}
	}
}
