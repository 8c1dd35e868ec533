package guard

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"ringcat/internal/common/cli"
)

// cannotRun gives the status that sh would: 127 for what is not found, and otherwise 126.
func cannotRun(program string, why error) error {
	if errors.Is(why, exec.ErrNotFound) || errors.Is(why, fs.ErrNotExist) {
		return cli.Exit{Status: 127, Err: fmt.Errorf("%s: command not found", program)}
	}
	for errors.Unwrap(why) != nil {
		why = errors.Unwrap(why)
	}
	return cli.Exit{Status: 126, Err: fmt.Errorf("cannot run %s: %w", program, why)}
}

// find looks for a program as sh does, which obeys a "." in PATH.
func find(program string) (path string, err error) {
	path, err = exec.LookPath(program)
	if errors.Is(err, exec.ErrDot) {
		return path, nil
	}
	return path, err
}

// CanRun finds the faults that show without a try: a program, or a script's
// interpreter, that is missing or may not be run.
func CanRun(program string) error {
	path, err := find(program)
	if err != nil {
		return cannotRun(program, err)
	}
	for _, interpreter := range interpreters(firstLine(path)) {
		if _, err := find(interpreter); err != nil {
			return cannotRun(fmt.Sprintf("%s: its interpreter %q", program, interpreter), err)
		}
	}
	return nil
}

// interpreters lists the programs that a script's first line needs.
func interpreters(line []byte) []string {
	rest, isScript := strings.CutPrefix(string(line), "#!")
	// The kernel takes a CR for a part of the name.
	words := strings.FieldsFunc(rest, func(r rune) bool { return r == ' ' || r == '\t' })
	if !isScript || len(words) == 0 {
		return nil
	}
	if filepath.Base(words[0]) == "env" && len(words) == 2 && !strings.HasPrefix(words[1], "-") && !strings.Contains(words[1], "=") {
		return words
	}
	return words[:1]
}

// firstLine is empty for a program that may be run but not read.
func firstLine(path string) []byte {
	const kernelReads = 256
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start := make([]byte, kernelReads)
	size, _ := file.Read(start)
	line, _, _ := bytes.Cut(start[:size], []byte("\n"))
	return line
}

// start runs a command as sh would: a file of text that is no program is a script.
// Any error is a cli.Exit.
func start(args, environment []string) (pid int, err error) {
	if err := CanRun(args[0]); err != nil {
		return 0, err
	}
	path, _ := find(args[0]) // if it has just gone, the start fails
	attributes := &syscall.ProcAttr{Env: environment, Files: []uintptr{0, 1, 2}, Sys: commandAttributes()}
	pid, err = syscall.ForkExec(path, args, attributes)
	if err == syscall.ENOEXEC && !bytes.Contains(firstLine(path), []byte{0}) {
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", path}, args[1:]...), attributes)
	}
	if err != nil {
		return 0, cannotRun(args[0], err)
	}
	return pid, nil
}
