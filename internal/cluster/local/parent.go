//go:build linux || freebsd

package local

import "syscall"

// endWithParent has the kernel end a node if the trial is killed.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }
