package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// OneOf defines a flag that takes one of a few words, and offers them for completion.
func OneOf[T ~string](flags *pflag.FlagSet, value *T, name, usage string, choices ...T) {
	var words []string
	for _, choice := range choices {
		words = append(words, string(choice))
	}
	flags.Func(name, usage, func(word string) error {
		if !slices.Contains(words, word) {
			last := len(words) - 1
			return fmt.Errorf("want %s or %s", strings.Join(words[:last], ", "), words[last])
		}
		*value = T(word)
		return nil
	})
	flags.Lookup(name).DefValue = string(*value)
	Offer(flags, name, words...)
}
