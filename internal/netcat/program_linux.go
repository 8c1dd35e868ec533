package netcat

import "syscall"

// endsWithUs has a program sent TERM however this process ends.
func endsWithUs() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }
