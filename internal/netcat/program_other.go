//go:build !linux

package netcat

import "syscall"

// Here a program learns of our end only from its pipes.
func endsWithUs() *syscall.SysProcAttr { return nil }
