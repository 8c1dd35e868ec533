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
	path, err := Find(words[0])
	if err != nil {
		return err
	}
	err = syscall.Exec(path, words, environment)
	if err == syscall.ENOEXEC { // a script that does not begin with #!
		err = syscall.Exec("/bin/sh", append([]string{"sh", "--", path}, words[1:]...), environment)
	}
	if err == syscall.ENOENT {
		return cli.Exit{Status: 127, Err: fmt.Errorf("cannot run %s: the interpreter that it names is missing, or its lines end in CRLF", words[0])}
	}
	return cannotRun(words[0], err)
}

func cannotRun(name string, why error) error {
	if errors.Is(why, exec.ErrNotFound) || errors.Is(why, fs.ErrNotExist) {
		return cli.Exit{Status: 127, Err: fmt.Errorf("%s: command not found", name)}
	}
	return cli.Exit{Status: 126, Err: fmt.Errorf("cannot run %s: %w", name, cmp.Or(errors.Unwrap(why), why))}
}
