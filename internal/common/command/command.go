// Package command finds and starts the user's command as a shell would, and
// catches the signals that its parent must pass on.
package command

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"ringcat/internal/common/cli"
)

// Find gives the file that a command's first word names, and checks that a script's
// interpreter is there too. Its error carries the shell's status: 127 for a file
// that is missing, and 126 for one that cannot be run.
func Find(name string) (string, error) {
	path, err := lookPath(name)
	if err != nil {
		return "", cannotRun(name, err)
	}
	for _, interpreter := range interpreters(path) {
		if strings.HasSuffix(interpreter, "\r") {
			return "", cli.Exit{Status: 127, Err: fmt.Errorf("cannot run %s: its lines end in CRLF", name)}
		}
		if _, err := lookPath(interpreter); err != nil {
			return "", cannotRun(fmt.Sprintf("%s: its interpreter %q", name, interpreter), err)
		}
	}
	return path, nil
}

// lookPath obeys a "." in PATH, as sh does.
func lookPath(name string) (string, error) {
	path, err := exec.LookPath(name)
	if errors.Is(err, exec.ErrDot) {
		return path, nil
	}
	return path, err
}

// interpreters lists the programs that a script's first line needs.
func interpreters(path string) []string {
	rest, isScript := strings.CutPrefix(firstLine(path), "#!")
	// The kernel takes a CR for a part of the name.
	words := strings.FieldsFunc(rest, func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' })
	if !isScript || len(words) == 0 {
		return nil
	}
	if filepath.Base(words[0]) == "env" && len(words) == 2 && !strings.HasPrefix(words[1], "-") && !strings.Contains(words[1], "=") {
		return words
	}
	return words[:1]
}

// firstLine is empty for a program that may be run but not read.
func firstLine(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReader(file).ReadSlice('\n') // a part of the line will do
	return string(line)
}

// isBinary reports whether a file is plainly no script.
func isBinary(path string) bool { return strings.Contains(firstLine(path), "\x00") }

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
	if err == syscall.ENOEXEC && !isBinary(path) { // a script that does not begin with #!
		err = start("/bin/sh", append([]string{"sh", "--", path}, words[1:]...))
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

// CatchSignals delivers those that ask this process to end. It also keeps a broken
// pipe from being fatal, without ignoring that signal, which a child would inherit.
func CatchSignals() <-chan os.Signal {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	for _, each := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM} {
		if !signal.Ignored(each) { // as nohup ignores HUP
			signal.Notify(signals, each)
		}
	}
	return signals
}

// UntilSignal gives a context that ends at one of those, with a cli.Interrupted as its cause.
func UntilSignal() context.Context {
	signals := CatchSignals()
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() { cancel(cli.Interrupted{Signal: (<-signals).(syscall.Signal)}) }()
	return ctx
}

func cannotRun(name string, why error) error {
	if errors.Is(why, exec.ErrNotFound) || errors.Is(why, fs.ErrNotExist) {
		return cli.Exit{Status: 127, Err: fmt.Errorf("%s: command not found", name)}
	}
	for errors.Unwrap(why) != nil { // each layer would name the file again
		why = errors.Unwrap(why)
	}
	return cli.Exit{Status: 126, Err: fmt.Errorf("cannot run %s: %w", name, why)}
}
