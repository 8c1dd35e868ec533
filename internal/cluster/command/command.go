// Package command finds and starts the user's command as a shell would.
package command

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"syscall"

	"ringcat/internal/common/cli"
)

// Find gives the file that a command's first word names. Its error carries the
// shell's status: 127 if there is no such file, and 126 if it cannot be run.
func Find(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return "", cannotRun(name, err)
	}
	return path, nil
}

// Become replaces this process with the command, and returns only if it cannot.
func Become(words, environment []string) error {
	return Start(words, func(path string, args []string) error { return syscall.Exec(path, args, environment) })
}

// Start finds the command, and has start run it. Its error carries a status, as Find's does.
func Start(words []string, start func(path string, args []string) error) error {
	path, err := Find(words[0])
	if err != nil {
		return err
	}
	err = start(path, words)
	if err == syscall.ENOEXEC { // a script that does not begin with #!
		err = start("/bin/sh", append([]string{"sh", "--", path}, words[1:]...))
	}
	if err == syscall.ENOENT {
		return cli.Exit{Status: 127, Err: fmt.Errorf("cannot run %s: the interpreter that it names is missing, or its lines end in CRLF", words[0])}
	}
	if err != nil {
		return cannotRun(words[0], err)
	}
	return nil
}

// Status is a process's status as a shell gives it: 128 plus the signal that killed it.
func Status(ending syscall.WaitStatus) int {
	if ending.Signaled() {
		return 128 + int(ending.Signal())
	}
	return ending.ExitStatus()
}

func cannotRun(name string, why error) error {
	if errors.Is(why, exec.ErrNotFound) || errors.Is(why, fs.ErrNotExist) {
		return cli.Exit{Status: 127, Err: fmt.Errorf("%s: command not found", name)}
	}
	return cli.Exit{Status: 126, Err: fmt.Errorf("cannot run %s: %w", name, cmp.Or(errors.Unwrap(why), why))}
}
