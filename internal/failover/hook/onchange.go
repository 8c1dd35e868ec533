package hook

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"ringcat/internal/cluster/config"
	"ringcat/internal/failover/queue"
)

//go:embed onchange.sh
var runner string

// OnChange is the node's end of a shell that runs a hook for each change. The
// shell outlives a node that is killed, and then runs the hook one last time.
type OnChange struct {
	// Input is the shell's. Whoever holds it open puts off that last run.
	Input *os.File
	// None is a line for Input, which makes the shell run the hook with the role "none".
	None string

	line    string
	env     []string
	none    []config.Variable
	failed  func(error)
	answers *os.File
	changes queue.Queue
	last    string // the variables of the last change; only the queue uses it
}

// StartOnChange starts the shell, which takes the role to be none. It must be
// called before this process begins to adopt orphans.
func StartOnChange(line string, env []string, none []config.Variable, failed func(error)) (*OnChange, error) {
	changes, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer changes.Close()
	answers, answer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer answer.Close()

	shell := exec.Command("/bin/sh", "-c", runner, "on-change", line, words(none))
	shell.Env = env
	shell.Stdout = os.Stdout
	shell.Stderr = os.Stderr
	shell.ExtraFiles = []*os.File{changes, answer}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of Ctrl-Z
	if err := shell.Run(); err != nil {
		return nil, fmt.Errorf("cannot start a shell for --on-change: %w", err)
	}
	return &OnChange{
		Input: input, None: "guard " + words(none) + "\n",
		line: line, env: env, none: none, failed: failed, answers: answers, changes: queue.New(), last: words(none),
	}, nil
}

// Change has the hook run with these variables, unless they are those of its
// last run. It does not wait.
func (h *OnChange) Change(variables []config.Variable) {
	h.changes.Add(func() {
		fmt.Fprintln(h.Input, "node", words(variables))
		h.awaitRun("node", variables)
	})
}

// awaitRun waits for the shell's answer to an asker. If the shell has been killed,
// this process runs the hook.
func (h *OnChange) awaitRun(asker string, variables []config.Variable) {
	isNew := words(variables) != h.last
	h.last = words(variables)
	if h.awaitAnswer(asker) || !isNew {
		return
	}
	hook := exec.Command("/bin/sh", "-c", h.line)
	hook.Env = config.Environment(h.env, variables)
	hook.Stdout = os.Stdout
	hook.Stderr = os.Stderr
	if err := hook.Run(); err != nil {
		h.failed(err)
	}
}

// awaitAnswer reports false if the shell has gone.
func (h *OnChange) awaitAnswer(asker string) bool {
	for {
		var answered string
		var status int
		if _, err := fmt.Fscanln(h.answers, &answered, &status); err != nil {
			return false
		}
		if status != 0 {
			h.failed(fmt.Errorf("exit status %d", status))
		}
		if answered == asker {
			return true
		}
	}
}

// Await waits until the hook has run for every change so far, or a limit has passed.
func (h *OnChange) Await(limit time.Duration) { h.changes.Flush(limit) }

// Close lets the shell make its last run, and reports whether that ended within a limit.
func (h *OnChange) Close(limit time.Duration) bool {
	h.changes.Add(func() {
		h.Input.Close()
		h.awaitRun("shell", h.none)
	})
	return h.changes.Flush(limit)
}

func words(variables []config.Variable) string {
	return strings.Join(config.Assignments(variables), " ")
}
