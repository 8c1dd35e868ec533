package guard

import (
	"syscall"

	"ringcat/internal/common/command"
)

// CanRun finds the faults that show without a try: a program, or a script's
// interpreter, that is missing or may not be run.
func CanRun(program string) error {
	_, err := command.Find(program)
	return err
}

// start runs a command as sh would. Any error is a cli.Exit.
func start(words, environment []string) (pid int, err error) {
	attributes := &syscall.ProcAttr{Env: environment, Files: []uintptr{0, 1, 2}, Sys: commandAttributes()}
	err = command.Start(words, func(path string, args []string) (err error) {
		pid, err = syscall.ForkExec(path, args, attributes)
		return err
	})
	return pid, err
}
