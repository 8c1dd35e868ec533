//go:build !linux && !freebsd

package local

import "syscall"

// endWithParent has no way here to end a node if the trial is killed.
func endWithParent() *syscall.SysProcAttr { return nil }
