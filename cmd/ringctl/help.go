package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

func overview() string {
	var typed, plumbing string
	for _, v := range verbs {
		row := fmt.Sprintf("  %-12s %s\n", v.name, v.summary)
		if v.plumbing {
			plumbing += row
		} else {
			typed += row
		}
	}
	return "usage: ringctl VERB [OPTION...] [OPERAND...]\n\n" + typed + "\nPlumbing, for scripts:\n" + plumbing
}

func (v *verb) help(flags *pflag.FlagSet) string {
	parts := []string{strings.TrimSpace("usage: ringctl " + v.name + " [OPTION...] " + v.operands), v.summary + "."}
	if v.details != "" {
		parts = append(parts, v.details)
	}
	if flags.HasAvailableFlags() {
		parts = append(parts, "Options:\n"+options(flags))
	}
	return strings.Join(append(parts, "Example:\n  "+strings.ReplaceAll(v.example, "\n", "\n  ")), "\n\n")
}

// options lists flags as people type them. pflag's own list shows every switch
// as --switch[=true|false].
func options(flags *pflag.FlagSet) string {
	const indent, width = 26, 80
	var lines []string
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		line := "  --" + f.Name
		if f.Shorthand != "" {
			line = "  -" + f.Shorthand + ", --" + f.Name
		}
		if f.NoOptDefVal == "" {
			line += " " + value
		}
		if !slices.Contains([]string{"", "0", "false", "[]"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		for _, word := range strings.Fields(usage) {
			if len(line)+len(word) >= width {
				lines = append(lines, line)
				line = ""
			}
			line = fmt.Sprintf("%-*s %s", indent-1, line, word)
		}
		lines = append(lines, line)
	})
	return strings.Join(lines, "\n")
}
