package guard

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"ringcat/internal/cluster/command"
	"ringcat/internal/common/cli"
)

// CanRun finds the faults that show without a try: a program, or a script's
// interpreter, that is missing or may not be run.
func CanRun(program string) error {
	_, err := command.Find(program)
	return withoutPath(err)
}

// start runs a command as sh would: a file of text that is no program is a script.
// Any error is a cli.Exit.
func start(words, environment []string) (pid int, err error) {
	attributes := &syscall.ProcAttr{Env: environment, Files: []uintptr{0, 1, 2}, Sys: commandAttributes()}
	err = command.Start(words, func(path string, args []string) (err error) {
		pid, err = syscall.ForkExec(path, args, attributes)
		if err == syscall.ENOEXEC && command.IsBinary(path) {
			return os.NewSyscallError("exec", err) // a bare ENOEXEC would hand the file to sh
		}
		return err
	})
	return pid, withoutPath(err)
}

// withoutPath shortens "cannot run FILE: stat FILE: REASON", which names the file twice.
func withoutPath(err error) error {
	stat, found := errors.AsType[*fs.PathError](err)
	if !found {
		return err
	}
	message := strings.Replace(err.Error(), stat.Error(), stat.Err.Error(), 1)
	return cli.Exit{Status: 126, Err: errors.New(message)}
}
