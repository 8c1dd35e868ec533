//go:build !linux

package sock

import (
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	ipMinTTL         = 66 // FreeBSD's; macOS refuses it
	ipv6MinHops      = -1 // refused
	dualStackOptions = false
	hostsDatabase    = "hosts"
	ioctlUnread      = 0x4004667f // FIONREAD
	// FIN is what a half-close adds to Unacknowledged.
	FIN = 0
)

// scratchPath makes a socket's address from a unique name.
func scratchPath(name string) string { return filepath.Join(os.TempDir(), name) }

func delayPortChoice(int) {}

func skipPacing(int) {}

// EndsWithUs does nothing here, where a child learns of our end only from its pipes.
func EndsWithUs() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }

// Unanswered leaves it to the kernel to give up on a silent host.
func Unanswered(int, time.Duration) bool { return false }
