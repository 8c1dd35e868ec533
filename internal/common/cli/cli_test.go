package cli

import (
	"errors"
	"strings"
	"testing"
)

var greeter = Program{Name: "greeter", Verbs: []*Verb{{
	Name: "greet", Operands: "NAME", Summary: "Say hello",
	Define: func(c *Call) Action {
		c.Flags.BoolP("loud", "l", false, "shout")
		language := "english"
		OneOf(c.Flags, &language, "in", "speak `LANGUAGE`", "english", "estonian", "finnish")
		return func(operands []string) error {
			if len(operands) > 0 {
				return errors.New("nobody is called " + operands[0])
			}
			return c.Print(language)
		}
	},
}}}

func TestOneTableGivesHelpChecksAndCompletion(t *testing.T) {
	for _, c := range []struct {
		line           string
		status         int
		stdout, stderr string
	}{
		{"greet --in finnish", 0, "finnish\n", ""},
		{"greet --in latin", 2, "", "want english, estonian or finnish"},
		{"greet --quiet", 2, "", "greeter: hint: --help lists the options"},
		{"greet \x1b[2J", 1, "", `greeter: nobody is called \x1b[2J`},
		{"wave", 2, "", `no verb "wave"`},
		{"--loud greet", 2, "", "put the verb first"},
		{"--complete g", 0, "greet\n", ""},
		{"--complete greet --l", 0, "--loud\n", ""},
		{"--complete greet --in e", 0, "english\nestonian\n", ""},
		{"--complete greet -- --l", 0, "", ""},
		{"help greet", 0, `usage: greeter greet [OPTION...] NAME

Say hello.

Options:
  -l, --loud              shout
  --in LANGUAGE           speak LANGUAGE (default english)
`, ""},
	} {
		var stdout, stderr strings.Builder
		status := greeter.Run(strings.Fields(c.line), nil, &stdout, &stderr)
		if status != c.status || stdout.String() != c.stdout || !strings.Contains(stderr.String(), c.stderr) {
			t.Errorf("%q: got status %d, stdout %q and stderr %q", c.line, status, &stdout, &stderr)
		}
	}
}
