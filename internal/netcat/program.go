package netcat

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"

	"golang.org/x/sys/unix"

	"ringcat/internal/netcat/sock"
	"ringcat/internal/netcat/stream"
)

// environment tells a program who is at each end, under ncat's names.
func environment(local, remote net.Addr) []string {
	here, there := addrPort(local), addrPort(remote)
	if !there.IsValid() {
		return nil
	}
	return []string{
		fmt.Sprint("NCAT_LOCAL_ADDR=", here.Addr()), fmt.Sprint("NCAT_LOCAL_PORT=", here.Port()),
		fmt.Sprint("NCAT_REMOTE_ADDR=", there.Addr()), fmt.Sprint("NCAT_REMOTE_PORT=", there.Port()),
	}
}

// runProgram joins a socket to a new process, closes it, and waits for the
// process. Going through pipes lets every stream rule apply.
func (c *Command) runProgram(socket int, environment []string) error {
	hangUp := sync.OnceFunc(func() { unix.Close(socket) })
	defer hangUp()
	stdin, feed, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	toProgram, err := sock.Detach(feed)
	if err != nil {
		return err
	}
	endInput := sync.OnceFunc(func() { unix.Close(toProgram) })
	defer endInput()
	results, stdout, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdout.Close()
	fromProgram, err := sock.Detach(results)
	if err != nil {
		return err
	}
	endOutput := sync.OnceFunc(func() { unix.Close(fromProgram) })
	defer endOutput()

	program := exec.Command(c.Program[0], c.Program[1:]...)
	program.Stdin, program.Stdout, program.Stderr = stdin, stdout, os.Stderr
	program.Env, program.SysProcAttr = append(os.Environ(), environment...), sock.EndsWithUs()
	if err := program.Start(); err != nil {
		return err
	}
	stdin.Close()
	exited := make(chan struct{})
	go func() {
		_ = program.Wait() // the status is about the connection, as in nc
		stdout.Close()     // only now, or `cat >file` would look finished at once
		close(exited)
	}()

	ending, err := stream.ForProgram(c.Rules, fromProgram, toProgram, endInput).Converse(socket)
	hangUp()
	endInput()
	endOutput()
	if ending == stream.WentIdle {
		_ = program.Process.Signal(unix.SIGTERM)
	}
	<-exited
	return err
}
