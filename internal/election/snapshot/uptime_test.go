package snapshot

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestClockDropsAnOldReading(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv("READING", "early")
	if err := os.WriteFile(filepath.Join(dir, "uptime"), []byte("#!/bin/sh\necho \" $READING\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	var c Clock
	c.Prepare()
	c.reading()
	t.Setenv("READING", "late")
	for age, want := range map[time.Duration]string{-time.Hour: "early", time.Second: "late"} {
		c.prepared = time.Now().Add(-age) // a negative age stays fresh however slow this machine is
		if got := c.Read(); got != want {
			t.Errorf("at the age of %v: got %q, want %q", age, got, want)
		}
	}
}
