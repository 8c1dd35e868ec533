package hook

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ringcat/internal/cluster/config"
)

func role(name string) []config.Variable { return []config.Variable{{Name: "RING_ROLE", Value: name}} }

func TestOnChangeRunsOnceForEachChangeAndInOrder(t *testing.T) {
	const record = `echo "$RING_ROLE" >>"$LOG"; `
	for name, each := range map[string]struct{ line, want, failures string }{
		"a slow hook":       {`[ "$RING_ROLE" = follower ] && sleep 0.1; ` + record, "follower coordinator none", ""},
		"a hook that fails": {record + `[ "$RING_ROLE" != coordinator ] || exit 3`, "follower coordinator none", "exit status 3"},
		// The run that was cut short is repeated.
		"a shell that is killed": {record + `mkdir "$LOG.once" 2>&- || exit 0; kill -KILL "$PPID"`, "follower follower coordinator none", ""},
	} {
		t.Run(name, func(t *testing.T) {
			log := filepath.Join(t.TempDir(), "log")
			var failures string
			h, err := StartOnChange(each.line, append(os.Environ(), "LOG="+log), role("none"), func(err error) { failures += err.Error() })
			if err != nil {
				t.Fatal(err)
			}
			for _, next := range []string{"none", "follower", "follower", "coordinator"} {
				h.Change(role(next))
			}
			if !h.Close(20 * time.Second) {
				t.Fatal("the hooks did not end")
			}
			content, _ := os.ReadFile(log)
			if got := strings.Join(strings.Fields(string(content)), " "); got != each.want || failures != each.failures {
				t.Errorf("got the runs %q and the failures %q", got, failures)
			}
		})
	}
}

func TestWhichFailuresOfACheckCount(t *testing.T) {
	// The check passes if its number is among those in PASSES.
	const line = `echo >>"$LOG"; case $PASSES in *,$(($(wc -l <"$LOG"))),*) ;; *) echo sick; exit 1 ;; esac`
	for name, each := range map[string]struct {
		passes string
		warmup time.Duration
		checks int
	}{
		"three in a row":               {"", 0, 3},
		"a pass begins the count anew": {",3,", 0, 6},
		"none before the first pass":   {",4,", time.Hour, 7},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			log := filepath.Join(t.TempDir(), "log")
			check := Check{Line: line, Env: append(os.Environ(), "LOG="+log, "PASSES="+each.passes), Period: 500 * time.Millisecond, Warmup: each.warmup}
			err := check.Watch(t.Context(), func(error) {})
			content, _ := os.ReadFile(log)
			if len(content) != each.checks || err == nil || err.Error() != `exit status 1, after printing "sick"` {
				t.Errorf("after %d checks, and not %d: %v", len(content), each.checks, err)
			}
		})
	}
}

func TestACheckThatHangsFails(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	err := Check{Line: "sleep 60 & wait", Period: 20 * time.Millisecond}.Watch(ctx, func(error) {})
	if err == nil || err.Error() != "it took more than 20ms" {
		t.Errorf("got %v", err)
	}
}
