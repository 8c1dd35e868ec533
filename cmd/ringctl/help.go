package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

func overview() string {
	list := "usage: ringctl VERB [OPTION...] [OPERAND...]\n\n"
	for _, v := range verbs {
		list += fmt.Sprintf("  %-12s %s\n", v.name, v.summary)
	}
	return list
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
				lines, line = append(lines, line), ""
			}
			line = fmt.Sprintf("%-*s %s", indent-1, line, word)
		}
		lines = append(lines, line)
	})
	return strings.Join(lines, "\n")
}
