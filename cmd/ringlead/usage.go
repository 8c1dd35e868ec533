package main

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

const usage = `usage: ringlead [OPTION...] -- COMMAND...

Keep COMMAND running on exactly one of the nodes. This is the program behind
homework4.sh --failover, which is the usual way to run it. It reads the reports
of ringcat -l --route on stdin, and writes that program's orders on stdout.

Options, each of which may also be a RING_* variable:
      --lease S         replace a lost node after S seconds (default 10)
      --restart         start COMMAND again when it exits
      --deadline S      give up after S seconds without a majority
      --job NAME        talk only to nodes of the job NAME
      --nodes FILE      read the nodes from FILE (default nodes)
      --hostfile FILE   read them from a scheduler's or MPI's host FILE
      --port N          use port N, in place of the port file
      --port-file FILE  read the port from FILE (default port)
      --self NAME       be the node NAME, whatever this host is called
      --elect END       which END of the ranking is preferred: highest or lowest
      --quiet           print nothing unless something fails
  -v, --verbose         narrate on stderr
  -h, --help            print this
      --version         print the version

Status: COMMAND's own; 1 this node failed or gave up, 2 bad usage, configuration
or state file, 143 this node was told to leave.

Example:
  mkfifo loop
  { ringcat -l --route "$(ringctl port)" <loop | ringlead -- ./server >loop; } 3>&1
`

// refuseOtherOptions refuses the options of homework4.sh that are not in the usage.
func refuseOtherOptions(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(f *pflag.Flag) {
		if !strings.Contains(usage, "  --"+f.Name+" ") && !strings.Contains(usage, ", --"+f.Name+" ") {
			err = fmt.Errorf("--%s is not an option of ringlead\nhint: --help lists the options", f.Name)
		}
	})
	return err
}
