package lines

import (
	"net"
	"testing"
)

func TestSlowLookUpIsNotAMissingName(t *testing.T) {
	for want, lookup := range map[string]*net.DNSError{
		"name not found":               {IsNotFound: true},
		"the name's look-up timed out": {IsTimeout: true},
	} {
		if got := reason(&net.OpError{Op: "dial", Err: lookup}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
