package lines

import (
	"testing"

	"ringcat/internal/netcat/sock"
)

func TestSlowLookUpIsNotAMissingName(t *testing.T) {
	for want, failure := range map[string]error{
		"name not found":               sock.ErrNoName,
		"the name's look-up timed out": sock.ErrNoAnswer,
	} {
		if got := reason(failure); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
