//go:build !linux

package sock

import (
	"os"
	"path/filepath"
)

const (
	ipMinTTL         = 66 // FreeBSD's; macOS refuses it
	ipv6MinHops      = -1 // refused
	dualStackOptions = false
)

// scratchPath makes a socket's address from a unique name.
func scratchPath(name string) string { return filepath.Join(os.TempDir(), name) }
