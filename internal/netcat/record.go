package netcat

import (
	"fmt"
	"os"
)

// RecordTo copies both directions to a file. With Key or TLS, which must be set
// by now, only the file's owner can read it.
func (c *Command) RecordTo(path string, appends bool) error {
	mode := os.FileMode(0o666)
	isSecret := c.Key != nil || c.TLS != nil
	if isSecret {
		mode = 0o600
	}
	start := os.O_TRUNC
	if appends {
		start = os.O_APPEND
	}
	// A file that cannot be made private must be left as it is.
	if info, err := os.Stat(path); isSecret && err == nil && info.Mode().IsRegular() {
		if err := os.Chmod(path, info.Mode()&mode); err != nil {
			return fmt.Errorf("cannot keep the record from other users: %w", err)
		}
	}
	record, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|start, mode)
	c.Rules.Record = record
	return err
}
