package failover

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/route"
	"ringcat/internal/failover/control"
)

// AskFromElsewhere asks every node for the status, and gives the first reply
// that names a coordinator, or else the first of all. The nodes say what their
// --job is, so it need not be given.
func AskFromElsewhere(cfg *config.Config, stderr io.Writer) (control.Reply, error) {
	if cfg.KeyFile == "" && !cfg.NoKey {
		cfg.KeyFile, _ = config.DefaultKey() // without a home, the next check fails
	}
	if _, err := os.Stat(cfg.KeyFile); err != nil && !cfg.NoKey {
		return control.Reply{}, cli.Usagef("cannot read the key: %w\nhint: copy the nodes' key there, or give --key FILE or --no-key", err)
	}
	reply, failures, err := askEveryNode(cfg, identityOf(cfg.Job), stderr)
	for _, failure := range failures {
		if reply.Status == nil && cfg.Job == "" && failure.Cause == route.OtherJob {
			reply, failures, err = askEveryNode(cfg, failure.Detail, stderr)
			break
		}
	}
	if err != nil || reply.Status != nil {
		return reply, err
	}
	var reasons []string
	for _, failure := range failures {
		reasons = append(reasons, failure.node+": "+explain(cfg, failure.Failure))
	}
	return reply, errors.New("no node answers\n" + strings.Join(reasons, "\n"))
}

type failedQuestion struct {
	node string
	route.Failure
}

func askEveryNode(cfg *config.Config, identity string, stderr io.Writer) (best control.Reply, failures []failedQuestion, err error) {
	r, err := cfg.Endpoints()
	if err != nil {
		return best, nil, err
	}
	if _, err := membersOf(r); err != nil {
		return best, nil, err
	}
	// A router must listen somewhere, though this one expects no call.
	args := []string{"-l", "--route", "-w", "3", "--job=" + identity, "127.0.0.1", "0"}
	if cfg.KeyFile != "" {
		args = append([]string{"--key", cfg.KeyFile}, args...)
	}
	ringcat, err := startRouter(args, stderr)
	if err != nil {
		return best, nil, err
	}
	defer ringcat.stop()
	for _, n := range r.Nodes {
		ringcat.Ask(n.Name, n.Host(), n.Port, string(control.AskStatus))
	}

	for unanswered := r.Size(); unanswered > 0; {
		event, open := <-ringcat.Events
		if !open {
			return best, nil, errors.New("ringcat has ended")
		}
		if event.Tag == "" {
			continue
		}
		unanswered--
		var reply control.Reply
		switch {
		case event.Kind == route.Failed:
			failures = append(failures, failedQuestion{event.Tag, event.Failure})
		case json.Unmarshal([]byte(event.Text), &reply) != nil || reply.Status == nil:
			failures = append(failures, failedQuestion{event.Tag, route.Failure{Cause: route.Junk}})
		case reply.Status.Coordinator != "":
			return reply, failures, nil
		case best.Status == nil:
			best = reply
		}
	}
	return best, failures, nil
}
