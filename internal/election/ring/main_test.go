package ring

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ringcat/internal/cluster"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func read(t rapid.TB, file string) *cluster.Ring {
	t.Helper()
	r, err := cluster.Read("nodes", strings.NewReader(file), cluster.Highest)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// numbered is a nodes file of the given size.
func numbered(size int) string { return fmt.Sprintf("n[1-%d].test\n", size) }
