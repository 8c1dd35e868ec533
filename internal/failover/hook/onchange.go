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

	answers *os.File
	failed  func(status int)
	changes queue.Queue
}

// StartOnChange starts the shell, which takes the role to be none. It must be
// called before this process begins to adopt orphans.
func StartOnChange(line string, env []string, none []config.Variable, failed func(status int)) (*OnChange, error) {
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
	return &OnChange{Input: input, None: "guard " + words(none) + "\n", answers: answers, failed: failed, changes: queue.New()}, nil
}

// Change has the hook run with these variables, unless they are those of its
// last run. It does not wait.
func (h *OnChange) Change(variables []config.Variable) {
	h.changes.Add(func() {
		fmt.Fprintln(h.Input, "node", words(variables))
		for h.readAnswer() == "guard" {
			continue
		}
	})
}

// readAnswer waits for a run to end, and says who had asked for it. That is
// empty if the shell has gone.
func (h *OnChange) readAnswer() (asker string) {
	var status int
	if _, err := fmt.Fscanln(h.answers, &asker, &status); err != nil {
		return ""
	}
	if status != 0 {
		h.failed(status)
	}
	return asker
}

// Await waits until the hook has run for every change so far, or a limit has passed.
func (h *OnChange) Await(limit time.Duration) { h.changes.Flush(limit) }

// Close lets the shell make its last run, and reports whether that ended within a limit.
func (h *OnChange) Close(limit time.Duration) bool {
	h.changes.Add(func() {
		h.Input.Close()
		for h.readAnswer() != "" {
			continue
		}
	})
	return h.changes.Flush(limit)
}

func words(variables []config.Variable) string {
	var all []string
	for _, v := range variables {
		all = append(all, v.Name+"="+v.Value)
	}
	return strings.Join(all, " ")
}
