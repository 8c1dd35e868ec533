//go:build linux

package spec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"ringcat/internal/common/text"
	"ringcat/internal/lab"
	"ringcat/internal/lab/trial"
)

// testscript finds a faulty line only when it comes to it, and would then fail the
// student. So each check is first rehearsed, with every line handed to a linter.

// A usage is what a command takes.
type usage struct {
	operands     string
	least, most  int
	mayBeNegated bool
}

const many = 1 << 20

var usages = map[string]usage{
	"run":      {"[OPTION...] -- COMMAND...", 1, many, true},
	"points":   {"N", 1, 1, false},
	"exec":     {"PROGRAM [ARGUMENT...]", 1, many, true},
	"stdout":   {"[-count=N] 'PATTERN'", 1, 1, true},
	"stderr":   {"[-count=N] 'PATTERN'", 1, 1, true},
	"grep":     {"[-count=N] 'PATTERN' FILE", 2, 2, true},
	"cmp":      {"FILE EXPECTED", 2, 2, true},
	"cmpenv":   {"FILE EXPECTED", 2, 2, true},
	"exists":   {"FILE...", 1, many, true},
	"env":      {"NAME=VALUE...", 0, many, false},
	"stdin":    {"FILE", 1, 1, false},
	"cd":       {"FOLDER", 1, 1, false},
	"chmod":    {"MODE FILE", 2, 2, false},
	"cp":       {"FILE... TARGET", 2, many, false},
	"mv":       {"FILE TARGET", 2, 2, false},
	"rm":       {"FILE...", 1, many, false},
	"mkdir":    {"FOLDER...", 1, many, false},
	"symlink":  {"LINK -> TARGET", 3, 3, false},
	"unquote":  {"FILE...", 1, many, false},
	"unix2dos": {"FILE...", 1, many, false},
	"kill":     {"[-SIGNAL] [NAME]", 0, 2, false},
	"wait":     {"[NAME]", 0, 1, false},
	"skip":     {"['MESSAGE']", 0, 1, false},
	"stop":     {"['MESSAGE']", 0, 1, false},
}

// A linter follows a check's lines without carrying them out.
type linter struct {
	spec  *Spec
	check *check
	ts    *testscript.TestScript

	lines []string // the script's, which the linter may change
	place int      // of the line that is being vetted

	hasPoints, hasRun bool
	made              []string // the files and folders that lines have made, or made executable
	hasExecuted       bool     // a program may have made any file
	isLost            bool     // there is no telling which files and programs there are, as after cd
}

// lint finds a check's first faulty line, and notes its points and how long it may take.
func (s *Spec) lint(c *check) error {
	var script strings.Builder
	l := &linter{spec: s, check: c, lines: slices.Collect(strings.Lines(string(c.archive.Comment)))}
	for _, line := range l.lines {
		script.WriteString("lint " + line)
	}
	vet := func(ts *testscript.TestScript, _ bool, words []string) {
		l.ts = ts
		ts.Check(l.vetLine(words))
		l.place++
	}
	rehearsal := &txtar.Archive{Comment: []byte(script.String()), Files: c.archive.Files}
	end, err := s.play(rehearsal, "", commands{"lint": vet}, time.Minute)
	switch {
	case err != nil:
		return c.faultAt(1, "%v", err)
	case end.failed:
		return c.faultAt(end.line, "%s", end.reason)
	case !l.hasRun:
		return c.faultAt(1, "no line starts the submission\nhint: add one such as: run --timeout 20 -- ./program")
	default:
		c.archive.Comment = []byte(strings.Join(l.lines, ""))
		return nil
	}
}

func (l *linter) vetLine(words []string) error {
	if len(words) == 0 {
		return nil
	}
	isConditional := false
	for len(words) > 0 && strings.HasPrefix(words[0], "[") {
		if !strings.HasPrefix(strings.Replace(words[0], "[!", "[", 1), "[exec:") || !strings.HasSuffix(words[0], "]") {
			return fmt.Errorf("no condition %s\nhint: a check may ask [exec:PROGRAM] or [!exec:PROGRAM]", words[0])
		}
		words, isConditional = words[1:], true
	}
	negated := len(words) > 0 && words[0] == "!"
	if negated {
		words = words[1:]
	}
	if len(words) == 0 {
		return errors.New("a command is missing")
	}
	name := words[0]
	args, err := vetUsage(name, negated, words[1:])
	if err != nil {
		return err
	}
	if name == "exec" && !inBackground.MatchString(args[len(args)-1]) {
		l.lines[l.place] = execWord.ReplaceAllString(l.lines[l.place], "${1}"+executeCommand+" ")
	}
	switch {
	case (name == "run" || name == "exec") && hasShellSyntax(l.lines[l.place]):
		return errors.New("a line of a check is not sh, and has no pipe or redirection\nhint: write sh -c '...', or put this word in single quotes")
	case doubleQuoted.MatchString(literalText.ReplaceAllString(l.lines[l.place], "''")):
		return errors.New("double quotes would be a part of the word\nhint: use single quotes")
	case name == "run":
		return l.vetRun(args, isConditional)
	case name == "points" && (isConditional || l.hasPoints):
		return errors.New("a check has one points line, with no condition")
	case name == "skip" && isConditional:
		l.isLost = true // the lines that follow may need what this machine lacks
	case name == "exec" && isConditional:
		l.hasExecuted = true
		return nil
	}
	return l.vetCommand(name, args)
}

var (
	inBackground = regexp.MustCompile(`^&(\w+&)?$`)
	execWord     = regexp.MustCompile(`^(.*?)exec\s`)
	literalText  = regexp.MustCompile(`'[^']*'|#.*`) // in quotes, or a comment
	doubleQuoted = regexp.MustCompile(`\s"\S*"(\s|$)`)
	shellSyntax  = regexp.MustCompile(`\s(2?>|<|\|\|?\s|&&\s)`)
)

func hasShellSyntax(line string) bool {
	return shellSyntax.MatchString(literalText.ReplaceAllString(line, "''"))
}

// vetUsage gives a command's operands, without a count.
func vetUsage(name string, negated bool, args []string) ([]string, error) {
	u, known := usages[name]
	if !known {
		return nil, fmt.Errorf("no command %s\nhint: put exec before a program, or use one of: %s",
			text.Excerpt(name), strings.Join(slices.Sorted(maps.Keys(usages)), " "))
	}
	if negated && !u.mayBeNegated {
		return nil, fmt.Errorf("! cannot come before %s", name)
	}
	if len(args) > 0 && strings.HasPrefix(u.operands, "[-count") && strings.HasPrefix(args[0], "-count=") {
		count, err := strconv.Atoi(strings.TrimPrefix(args[0], "-count="))
		if err != nil || count < 1 || negated {
			return nil, errors.New("-count takes a number from 1, and cannot be negated")
		}
		args = args[1:]
	}
	if len(args) < u.least || len(args) > u.most {
		return nil, fmt.Errorf("usage: %s %s\nhint: only single quotes hold words together", name, u.operands)
	}
	return args, nil
}

func (l *linter) vetCommand(name string, args []string) error {
	switch name {
	case "points":
		return l.vetPoints(args[0])
	case "exec":
		return l.vetExec(args)
	case "stdout", "stderr":
		if !l.hasRun && !l.hasExecuted {
			return fmt.Errorf("nothing has printed yet\nhint: put %s after the run line", name)
		}
		return vetPattern(args[0])
	case "grep":
		return errors.Join(vetPattern(args[0]), l.vetFiles(args[1]))
	case "cmp", "cmpenv", "stdin":
		return l.vetFiles(args...)
	case "cp", "mv":
		defer func() { l.made = append(l.made, l.ts.MkAbs(args[len(args)-1])) }()
		return l.vetFiles(args[:len(args)-1]...)
	case "chmod":
		l.made = append(l.made, l.ts.MkAbs(args[1]))
	case "cd", "symlink":
		l.isLost = true
	case "env":
		for _, setting := range args {
			if variable, value, isSet := strings.Cut(setting, "="); isSet {
				l.ts.Setenv(variable, value)
			}
		}
	}
	return nil
}

func (l *linter) vetPoints(word string) error {
	if !regexp.MustCompile(`^\d{1,6}(\.\d\d?)?$`).MatchString(word) {
		return fmt.Errorf("%s is no number of points\nhint: write one such as 3 or 0.25", text.Excerpt(word))
	}
	l.check.points, _ = strconv.ParseFloat(word, 64) // the pattern has made sure
	l.hasPoints = true
	return nil
}

func (l *linter) vetRun(args []string, isConditional bool) error {
	t, err := l.spec.newTrial(l.ts, args, l.spec.dir, nil)
	if err != nil {
		return err
	}
	l.hasRun = true
	l.check.runTime += t.Plan.Timeout
	out := l.ts.MkAbs(outFolder)
	l.made = append(l.made, filepath.Join(out, trial.TraceName))
	for _, host := range lab.NamesOf(t.Plan.Hosts) {
		for _, entry := range trial.HostEntries {
			l.made = append(l.made, filepath.Join(out, host, entry))
		}
	}
	startsTooLate := func(step lab.Step) bool { return step.Action == lab.Start && step.At >= t.Plan.Timeout }
	isHidden := func(word string) bool {
		return strings.Contains(word, l.spec.dir+"/") || strings.Contains(word, l.ts.Getenv("WORK")+"/")
	}
	switch {
	case slices.ContainsFunc(t.Plan.Steps, startsTooLate):
		return fmt.Errorf("a host would start after the time-out of %g s", t.Plan.Timeout.Seconds())
	case slices.ContainsFunc(t.Plan.Command, isHidden):
		return fmt.Errorf("the submission cannot see $SPEC or $WORK\nhint: give it the file as %s/NAME, or with --tools", givenFolder)
	case isConditional || l.isLost:
		return nil
	default:
		return t.Plan.Sandbox.VetProgram(t.Plan.Command[0])
	}
}

func vetPattern(pattern string) error {
	_, err := regexp.Compile(pattern)
	return err
}

// interpreters take a script as their first operand, unless that is an option.
var interpreters = []string{"sh", "bash", "python", "python3", "perl", "ruby", "node"}

func (l *linter) vetExec(args []string) error {
	defer func() { l.hasExecuted = true }()
	program, script := args[0], args[0]
	if len(args) > 1 && slices.Contains(interpreters, program) && !strings.HasPrefix(args[1], "-") {
		script = args[1]
	}
	switch {
	case lab.IsWithin(l.ts.MkAbs(script), l.ts.MkAbs(outFolder)):
		return errors.New("this would run a submission's file outside the sandbox\nhint: use run")
	case l.isLost:
		return nil
	case strings.Contains(program, "/"):
		return l.vetProgram(program)
	case !l.isOnPath(program):
		return fmt.Errorf("there is no program %s on PATH", text.Excerpt(program))
	case script != program:
		return l.vetFiles(script)
	default:
		return nil
	}
}

func (l *linter) vetProgram(path string) error {
	_, err := exec.LookPath(l.ts.MkAbs(path))
	if err != nil && !l.hasExecuted && !l.isMade(path) {
		return cmp.Or(l.vetFiles(path), fmt.Errorf("%s is not executable\nhint: name its interpreter, as in: exec sh %[1]s", path))
	}
	return nil
}

func (l *linter) isOnPath(program string) bool {
	return slices.ContainsFunc(filepath.SplitList(l.ts.Getenv("PATH")), func(folder string) bool {
		_, err := exec.LookPath(filepath.Join(folder, program))
		return err == nil
	})
}

// vetFiles wants files to exist, unless something may have made them by then.
func (l *linter) vetFiles(names ...string) error {
	if l.hasExecuted || l.isLost {
		return nil
	}
	for _, name := range names {
		_, err := os.Stat(l.ts.MkAbs(name))
		if err != nil && name != "stdout" && name != "stderr" && !l.isMade(name) {
			return fmt.Errorf("the check has no file %s\nhint: what a host wrote is in %s/HOST/files, and a file beside the checks is $SPEC/NAME", name, outFolder)
		}
	}
	return nil
}

func (l *linter) isMade(name string) bool {
	return slices.ContainsFunc(l.made, func(made string) bool { return lab.IsWithin(l.ts.MkAbs(name), made) })
}
