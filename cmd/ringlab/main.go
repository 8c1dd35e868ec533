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
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
	"ringcat/internal/lab"
)

// verbs drives both dispatch and help.
var verbs = []*verb{runVerb, gradeVerb, upVerb, onVerb, blockVerb, healVerb, crashVerb, addAddressVerb}

// A verb is one thing that ringlab does.
type verb struct {
	name, operands, summary string
	// takesCommand says that options end at the first operand.
	takesCommand bool
	// define declares the verb's flags, and returns what to run once they are parsed.
	define func(flags *pflag.FlagSet) action
}

// An action returns the exit status. With an error, 0 stands for statusTrouble.
type action func(operands []string) (status int, err error)

// statusTrouble means that the lab could not do what it was asked.
const statusTrouble = 2

func main() {
	start := lab.Role(os.Args)
	if start == nil {
		start = func() (int, error) { return dispatch(os.Args[1:]) }
	}
	status, err := start()
	if err != nil {
		note(err.Error())
	}
	if err != nil && status == 0 {
		status = statusTrouble
	}
	os.Exit(status)
}

func dispatch(args []string) (int, error) {
	if len(args) == 0 {
		fmt.Fprint(os.Stderr, overview())
		return 0, errors.New("name a verb")
	}
	if args[0] == "--version" {
		return show("ringlab " + arg.Version + "\n")
	}
	if slices.Contains([]string{"help", "--help", "-h"}, args[0]) {
		if len(args) == 1 {
			return show(overview())
		}
		args = []string{args[1], "--help"}
	}
	i := slices.IndexFunc(verbs, func(v *verb) bool { return v.name == args[0] })
	if i < 0 {
		return 0, fmt.Errorf("no verb %s\nhint: ringlab help lists them", text.Excerpt(args[0]))
	}
	flags := pflag.NewFlagSet("ringlab", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.Usage = func() {}
	flags.SetInterspersed(!verbs[i].takesCommand)
	act := verbs[i].define(flags)
	err := flags.Parse(args[1:])
	if errors.Is(err, pflag.ErrHelp) {
		return show(verbs[i].help(flags))
	}
	if err != nil {
		return 0, fmt.Errorf("%w\nhint: --help lists the options", err)
	}
	return act(flags.Args())
}

func overview() string {
	help := "usage: ringlab VERB [OPTION...] [OPERAND...]\n\n"
	for _, v := range verbs {
		help += fmt.Sprintf("  %-12s %s\n", v.name, v.summary)
	}
	return help + "\nringlab VERB --help gives a verb's options.\n"
}

func (v *verb) help(flags *pflag.FlagSet) string {
	help := strings.TrimSpace("usage: ringlab "+v.name+" "+v.operands) + "\n\n" + v.summary + ".\n"
	if flags.HasFlags() {
		help += "\n" + flags.FlagUsagesWrapped(110)
	}
	return help
}

// show prints a verb's whole result.
func show(result string) (int, error) {
	_, err := fmt.Print(result)
	return 0, err
}

// note tells the user something.
func note(message string) {
	const prefix = "ringlab: "
	fmt.Fprintln(os.Stderr, prefix+strings.ReplaceAll(message, "\n", "\n"+prefix))
}
