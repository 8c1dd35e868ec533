package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

func (p *Program) overview() string {
	var typed, plumbing string
	for _, v := range p.Verbs {
		row := fmt.Sprintf("\n  %-12s %s", v.Name, v.Summary)
		if v.Plumbing {
			plumbing += row
		} else {
			typed += row
		}
	}
	overview := "usage: " + p.Name + " VERB [OPTION...] [OPERAND...]\n" + typed
	if plumbing != "" {
		overview += "\n\nPlumbing, for scripts:" + plumbing
	}
	return overview
}

func (p *Program) help(v *Verb, flags *pflag.FlagSet) string {
	usage := "usage: " + p.Name + " " + v.Name
	if flags.HasAvailableFlags() {
		usage += " [OPTION...]"
	}
	parts := []string{strings.TrimSpace(usage + " " + v.Operands), v.Summary + "."}
	if v.Details != "" {
		parts = append(parts, v.Details)
	}
	if flags.HasAvailableFlags() {
		parts = append(parts, "Options:\n"+Options(flags))
	}
	if v.Example != "" {
		parts = append(parts, "Example:\n  "+strings.ReplaceAll(v.Example, "\n", "\n  "))
	}
	return strings.Join(parts, "\n\n")
}

// Options lists flags as people type them. pflag's own list shows every switch
// as --switch[=true|false].
func Options(flags *pflag.FlagSet) string {
	const indent, width = 26, 80
	var lines []string
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		line := "  " + strings.Join(spellings(f), ", ")
		if takesValue(f) {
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

// spellings are the ways to type a flag. pflag has no flag without a long name,
// so a name of one letter stands for none.
func spellings(f *pflag.Flag) []string {
	var ways []string
	if f.Shorthand != "" {
		ways = append(ways, "-"+f.Shorthand)
	}
	if len(f.Name) > 1 {
		ways = append(ways, "--"+f.Name)
	}
	return ways
}

func takesValue(f *pflag.Flag) bool { return f.NoOptDefVal == "" }
