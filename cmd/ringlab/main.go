//go:build linux

// The program starts once for each host. These settings spare it the reading of cgroup files:
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0

// Ringlab runs any script on a cluster of pretend hosts, and grades it.
package main

import (
	"errors"
	"fmt"
	"os"

	"ringcat/internal/common/cli"
	"ringcat/internal/lab"
)

// statusTrouble means that the lab could not do what it was asked.
const statusTrouble = 2

var ringlab = cli.Program{
	Name:    "ringlab",
	Verbs:   []*cli.Verb{runVerb, gradeVerb, upVerb, onVerb, blockVerb, healVerb, crashVerb, addAddressVerb},
	Failure: statusTrouble,
}

func main() {
	role := lab.Role(os.Args)
	if role == nil {
		os.Exit(ringlab.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	err := role()
	if err == nil {
		return
	}
	ending := cli.Exit{Status: statusTrouble, Err: err}
	if !errors.As(err, &ending) || ending.Err != nil {
		fmt.Fprint(os.Stderr, cli.Message(ringlab.Name, err.Error()))
	}
	os.Exit(ending.Status)
}
