package main

import (
	"strings"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/cli"
)

func synopsis(name string) string {
	return strings.ReplaceAll(`usage: NAME [OPTIONS] HOST PORT...     connect; PORT may be a name or LOW-HIGH
       NAME -l [OPTIONS] [HOST] PORT   listen
       NAME -U [-l] [OPTIONS] PATH     the same on a Unix socket
       NAME -h                         list the options
`, "NAME", name)
}

// help must name no other netcat: scripts grep it to learn which one they have.
func (o *options) help() string {
	help := "OpenBSD netcat (Debian patchlevel 1.219-1) is what ringcat " + arg.Version + " follows.\n" + synopsis(o.Name)
	for _, section := range o.table() {
		flags := cli.NewFlags()
		for _, flag := range section.flags {
			flag.define(flags)
		}
		help += "\n" + section.title + "\n" + cli.Options(flags) + "\n"
	}
	return help + "\nStatus: 0 done, 1 failed, 124 deadline. More in ringcat(1).\n"
}
