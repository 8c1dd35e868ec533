package cli

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// CompleteFlag is how the files in completions/ ask a program what may be
// typed next. The words typed so far follow it, and the last may be empty. The
// program prints each choice on a line; with none, the shell offers files.
const CompleteFlag = "--complete"

const choicesKey = "choices"

// Offer names the values of a flag, for completion.
func Offer(flags *pflag.FlagSet, name string, choices ...string) {
	flags.Lookup(name).Annotations = map[string][]string{choicesKey: choices}
}

func (p *Program) complete(c *Call, words []string) []string {
	if len(words) == 1 {
		var names []string
		for _, v := range p.Verbs {
			names = append(names, v.Name)
		}
		return startingWith(words[0], names)
	}
	if len(words) == 0 {
		return nil
	}
	verb, err := p.find(words[0])
	if err != nil {
		return nil
	}
	verb.Define(c)
	if len(words) == 2 && !strings.HasPrefix(words[1], "-") {
		return startingWith(words[1], verb.Words)
	}
	return Complete(c.Flags, words[1:])
}

// Complete lists the flags, or the values of a flag, that the last word could become.
func Complete(flags *pflag.FlagSet, words []string) []string {
	if len(words) == 0 {
		return nil
	}
	typed, before := words[len(words)-1], words[:len(words)-1]
	if slices.Contains(before, "--") {
		return nil // the rest is a command
	}
	var names, values []string
	flags.VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			names = append(names, spellings(f)...)
		}
		if len(before) > 0 && slices.Contains(spellings(f), before[len(before)-1]) {
			values = f.Annotations[choicesKey]
		}
	})
	if strings.HasPrefix(typed, "-") {
		return startingWith(typed, names)
	}
	return startingWith(typed, values)
}

func startingWith(prefix string, words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.HasPrefix(word, prefix) })
}
