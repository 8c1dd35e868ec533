package sock

import (
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestEntriesOfAHostList(t *testing.T) {
	for _, c := range []struct{ list, inside, outside string }{
		{"10.0.0.7", "10.0.0.7 ::ffff:10.0.0.7", "10.0.0.8 ::1"},
		{"10.0.0.7:80, [::1]:80", "10.0.0.7 ::1", "::2"},
		{"10.0.0.9/30", "10.0.0.8 10.0.0.11", "10.0.0.7 10.0.0.12"},
		{"fe80::/10", "fe80::1%eth0", "fd00::1"},
		{"10.0.*.1-20", "10.0.0.1 10.0.255.20", "10.0.0.0 10.0.0.21 10.1.0.1 ::1"},
		{"10.0.0.-3,10.0.0.250-", "10.0.0.0 10.0.0.3 10.0.0.250 10.0.0.255", "10.0.0.4 10.0.0.249"},
		{"10.0.0.200-10.0.1.20", "10.0.0.200 10.0.0.255 10.0.1.20", "10.0.0.199 10.0.1.21 ::1"},
		{"fd00::1-fd00::9", "fd00::1 fd00::9", "fd00::a 10.0.0.1"},
	} {
		var list HostList
		if err := list.Add(c.list); err != nil {
			t.Fatal(err)
		}
		for want, addresses := range map[bool]string{true: c.inside, false: c.outside} {
			for address := range strings.FieldsSeq(addresses) {
				if list.Search(netip.MustParseAddr(address)) != want {
					t.Errorf("%s has %s: want %v", c.list, address, want)
				}
			}
		}
	}
}

func TestMistypedEntriesAreNotNames(t *testing.T) {
	for _, entry := range []string{
		"10.0.0.9-1", "10.0.0.1-300", "10.0.1-5", "10.0.0.256", "10.0.0.0/33", "10.0.0.9-10.0.0.1", "10.0.0.1-::1", "host/129", "host/", "*",
	} {
		if new(HostList).Add(entry) == nil {
			t.Errorf("%s was accepted", entry)
		}
	}
}

func TestCommasInAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "list")
	if err := os.WriteFile(path, []byte("10.0.1,3.5 # one entry\r\n10.0.0.1,10.0.0.2\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var list HostList
	if err := list.AddFile(path); err != nil || list.HasNames() {
		t.Fatalf("got %v, and names: %v", err, list.HasNames())
	}
	for address, want := range map[string]bool{"10.0.1.5": true, "10.0.3.5": true, "10.0.2.5": false, "10.0.0.2": true} {
		if list.Knows(netip.MustParseAddr(address)) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}

func TestCallersShareOneLookUp(t *testing.T) {
	member := netip.MustParseAddr("10.0.0.1")
	var lookups atomic.Int32
	var list HostList
	if err := list.Add("member"); err != nil {
		t.Fatal(err)
	}
	list.names[0].lookup = func() ([]netip.Addr, error) {
		lookups.Add(1)
		return []netip.Addr{member}, nil
	}
	var callers sync.WaitGroup
	for range 100 {
		callers.Go(func() {
			if !list.Search(member) {
				t.Error("a member was refused")
			}
		})
	}
	callers.Wait()
	if lookups.Load() != 1 {
		t.Errorf("the name was looked up %d times", lookups.Load())
	}
}
