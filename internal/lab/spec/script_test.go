//go:build linux

package spec

import (
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

func TestOnlyAScriptThatDoesNotEndTimesOut(t *testing.T) {
	for _, c := range []struct {
		script   string
		limit    time.Duration
		timedOut bool
	}{
		{"exec sleep 600\n", 2 * time.Second, true},
		{"exec false\n", time.Minute, false},
	} {
		end, err := new(Spec).play(txtar.Parse([]byte(c.script)), t.TempDir(), nil, c.limit)
		if err != nil || !end.failed || end.timedOut != c.timedOut {
			t.Errorf("%q: got %+v and the error %v", c.script, end, err)
		}
	}
}
