// Two settings that spare an idle node the reading of cgroup files:
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0

// Ringlead keeps a command running on exactly one of the nodes. It sends
// nothing itself: ringcat -l --route carries its lines.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
	"ringcat/internal/failover"
	"ringcat/internal/failover/guard"
	"ringcat/internal/failover/node"
)

// The statuses that are not the command's own.
const (
	statusFailed = 1
	statusUsage  = 2
	statusLeft   = 128 + int(syscall.SIGTERM)
)

func main() {
	// The heap is tiny, and Go's default would let 4 MiB of garbage gather on it.
	debug.SetGCPercent(25)
	// The work comes one event at a time, and a second thread would only spin.
	runtime.GOMAXPROCS(1)

	status, err := run(os.Args[1:])
	if err != nil {
		note(err.Error())
	}
	os.Exit(status)
}

func run(args []string) (status int, err error) {
	if len(args) > 1 && args[0] == guard.Flag {
		environment := config.Environment(os.Environ(), []config.Variable{{Name: "RING_PROGRAM"}})
		if err := guard.Main(args[1:], environment); err != nil {
			return statusFailed, err
		}
		return 0, nil
	}
	script := inheritDescriptors()
	leave := script.leaveRequests()

	flags := pflag.NewFlagSet("ringlead", pflag.ContinueOnError)
	cfg := config.New(flags, config.Script)
	help := flags.BoolP("help", "h", false, "")
	version := flags.Bool("version", false, "")
	if err := flags.Parse(args); err != nil {
		return statusUsage, fmt.Errorf("%w\nhint: --help lists the options", err)
	}
	switch {
	case *help:
		fmt.Print(usage)
		return 0, nil
	case *version:
		fmt.Println("ringlead", arg.Version)
		return 0, nil
	}
	job, err := configure(flags, cfg)
	if err != nil {
		return statusUsage, err
	}
	// A node that cannot run the command stays out, and leaves the job to the others.
	_, err = exec.LookPath(flags.Arg(0))
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return cannotRun(flags.Arg(0), err)
	}
	job.Command = guard.Command{
		Args:   flags.Args(),
		Env:    os.Environ(),
		Stdin:  script.stdin,
		Stdout: script.stdout,
		Stderr: os.Stderr,
	}
	job.Leave = leave
	return statusOf(job.Run())
}

// configure checks the command line, and reads the nodes.
func configure(flags *pflag.FlagSet, cfg *config.Config) (job failover.Job, err error) {
	if err := refuseOtherOptions(flags); err != nil {
		return job, err
	}
	if flags.NArg() == 0 {
		return job, errors.New("name a command, after --\nhint: the usual way in is homework4.sh --failover -- COMMAND")
	}
	if flags.ArgsLenAtDash() != 0 {
		return job, fmt.Errorf("unexpected operand %s\nhint: put -- before a command", text.Excerpt(flags.Arg(0)))
	}
	if err := cfg.Inherit(); err != nil {
		return job, err
	}
	if _, err := cfg.Endpoints(); err != nil {
		return job, err
	}
	r, self, err := cfg.Self()
	if err != nil {
		return job, err
	}
	job = failover.Job{
		Ring:     r,
		Self:     self,
		Name:     cfg.Job,
		Identity: cfg.Identity(r),
		Lease:    time.Duration(cfg.Lease),
		Deadline: time.Duration(cfg.Deadline),
		Restart:  cfg.Restart,
		Quiet:    cfg.Quiet,
		Verbose:  cfg.Verbose,
		Reports:  os.Stdin,
		Orders:   os.Stdout,
		Note:     note,
	}
	return job, failover.Check(r)
}

func cannotRun(program string, why error) (status int, err error) {
	status = guard.StatusOfFailure(why)
	if status == 127 {
		return status, fmt.Errorf("%s: command not found", program)
	}
	return status, fmt.Errorf("cannot run %s: %w", program, errors.Unwrap(why))
}

// statusOf turns the result of a job into that of this program.
func statusOf(commandStatus int, failure error) (status int, err error) {
	switch {
	case errors.Is(failure, node.ErrLeft):
		return statusLeft, nil
	case errors.As(failure, &failover.BadState{}):
		return statusUsage, failure
	case failure != nil:
		return cmp.Or(commandStatus, statusFailed), failure
	}
	return commandStatus, nil
}

// note tells the user something, with one write so that nodes can share a terminal.
func note(message string) {
	prefix := cmp.Or(os.Getenv("RING_PROGRAM"), "ringlead") + ": "
	fmt.Fprintln(os.Stderr, prefix+strings.ReplaceAll(message, "\n", "\n"+prefix))
}
