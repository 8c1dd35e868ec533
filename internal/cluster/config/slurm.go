package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"ringcat/internal/cluster"
	"ringcat/internal/common/text"
)

const slurmJobID = "SLURM_JOB_ID"

func inSlurm() bool { return os.Getenv(slurmJobID) != "" }

// slurmNode is Slurm's name for this host, or "".
func slurmNode() string { return os.Getenv("SLURMD_NODENAME") }

// slurmNodeList is the nodes of the step if there is one, since srun may use
// only part of a job. The last variable is the older name of the second.
func slurmNodeList() (variable, list string) {
	for _, variable := range []string{"SLURM_STEP_NODELIST", "SLURM_JOB_NODELIST", "SLURM_NODELIST"} {
		if os.Getenv(variable) != "" {
			return variable, os.Getenv(variable)
		}
	}
	return "", ""
}

// slurmRing needs no scontrol, which a job's container often lacks.
func slurmRing(order cluster.Order) (*cluster.Ring, error) {
	variable, list := slurmNodeList()
	if list == "" {
		return nil, fmt.Errorf("%w\nhint: %s is set, but SLURM_JOB_NODELIST is not", ErrNoNodes, slurmJobID)
	}
	return cluster.ReadHostFile(variable, strings.NewReader(list), order)
}

// addSlurmAddresses gives each node its NodeAddr, since a NodeName need not
// resolve. Without scontrol, or after an error, the nodes are called by name.
func addSlurmAddresses(r *cluster.Ring) error {
	_, list := slurmNodeList()
	records, err := scontrol("--all", "--oneliner", "show", "node", list)
	if errors.Is(err, exec.ErrNotFound) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("scontrol show node failed: %w", err)
	}
	for record := range strings.Lines(records) {
		id, err := r.Find(slurmField(record, "NodeName"))
		if err != nil {
			continue
		}
		address, err := cluster.Canonical(slurmField(record, "NodeAddr"))
		if err == nil && address != r.Name(id) {
			r.Nodes[id].Address = address
		}
	}
	return nil
}

// slurmField is the first value of a key in a record of KEY=VALUE words. A
// later one would be part of a free text, such as the node's Reason.
func slurmField(record, key string) string {
	for word := range strings.FieldsSeq(record) {
		if value, found := strings.CutPrefix(word, key+"="); found {
			return value
		}
	}
	return ""
}

// scontrol runs that program and returns its output.
func scontrol(args ...string) (string, error) {
	const patience = 20 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	command := exec.CommandContext(ctx, "scontrol", args...)
	command.Stdout = &stdout
	command.Stderr = &stderr
	command.WaitDelay = time.Second // a site's wrapper script may leave a child that holds the pipes
	err := command.Run()
	if err == nil {
		return stdout.String(), nil
	}
	if ctx.Err() != nil {
		return "", fmt.Errorf("no answer in %v", patience)
	}
	complaint := strings.TrimSpace(cmp.Or(stderr.String(), stdout.String()))
	if complaint != "" {
		return "", errors.New(text.Excerpt(complaint))
	}
	return "", err
}

// isExtraSlurmTask reports whether srun has started another task before this one on this host.
func isExtraSlurmTask() bool {
	task := os.Getenv("SLURM_LOCALID")
	return inSlurm() && task != "" && task != "0"
}
