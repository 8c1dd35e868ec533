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

// ringIsSlurms reports whether the nodes are those of a Slurm job.
func (c *Config) ringIsSlurms() bool { return inSlurm() && c.hasNoNodesFile() }

// slurmNodeList is the nodes of the step if there is one, since srun may use
// only part of a job. The last variable is the older name of the second.
//
// An MPI launcher's step is only that of its daemons. It may leave out the first
// host, which then has no step, so under one the nodes are always the job's.
func slurmNodeList() (variable, list string) {
	variables := []string{"SLURM_STEP_NODELIST", "SLURM_JOB_NODELIST", "SLURM_NODELIST"}
	if underMPILauncher() {
		variables = variables[1:]
	}
	for _, variable := range variables {
		if list := os.Getenv(variable); list != "" {
			return variable, list
		}
	}
	return "", ""
}

// underMPILauncher looks for what Open MPI's mpirun sets, and what Hydra does,
// which is the mpiexec of MPICH, MVAPICH and Intel MPI.
func underMPILauncher() bool {
	return os.Getenv("OMPI_COMM_WORLD_SIZE") != "" || os.Getenv("MPI_LOCALNRANKS") != ""
}

// slurmRing needs no scontrol, which a job's container often lacks.
func slurmRing(order cluster.Order) (*cluster.Ring, error) {
	variable, list := slurmNodeList()
	if list == "" {
		return nil, fmt.Errorf("%w\nhint: %s is set, but SLURM_JOB_NODELIST is not", ErrNoNodes, slurmJobID)
	}
	return cluster.ReadHostFile(variable, strings.NewReader(list), order)
}

// slurmNodes is what scontrol says of the job's nodes: a record for each.
type slurmNodes struct {
	records string // empty without scontrol
	err     error
}

// askSlurm costs one request to Slurm's controller, however often it is called.
func (c *Config) askSlurm() *slurmNodes {
	if c.slurm != nil {
		return c.slurm
	}
	_, list := slurmNodeList()
	records, err := scontrol("--all", "--oneliner", "show", "node", list)
	c.slurm = &slurmNodes{records: records}
	if err != nil && !errors.Is(err, exec.ErrNotFound) {
		c.slurm.err = fmt.Errorf("scontrol show node failed: %w", err)
	}
	return c.slurm
}

// hosts gives, for each node that has one, the host name or address under a key.
func (s *slurmNodes) hosts(r *cluster.Ring, key string) map[cluster.ID]string {
	hosts := map[cluster.ID]string{}
	for record := range strings.Lines(s.records) {
		id, unknown := r.Find(slurmField(record, "NodeName"))
		host, malformed := cluster.Canonical(slurmField(record, key))
		if unknown == nil && malformed == nil {
			hosts[id] = host
		}
	}
	return hosts
}

// addAddresses gives each node its NodeAddr, since a NodeName need not resolve.
func (s *slurmNodes) addAddresses(r *cluster.Ring) {
	for id, address := range s.hosts(r, "NodeAddr") {
		if address != r.Name(id) {
			r.Nodes[id].Address = address
		}
	}
}

// slurmSelf is the node that Slurm takes this host for, or none.
//
// An MPI launcher may have copied SLURMD_NODENAME from another host, as MPICH's
// does. Under one, the variable only settles the matter where nodes share a host.
func (c *Config) slurmSelf(r *cluster.Ring, host string) []cluster.ID {
	named, err := r.Find(os.Getenv("SLURMD_NODENAME"))
	if c.ringIsSlurms() && (err != nil || underMPILauncher()) {
		hostNames := c.askSlurm().hosts(r, "NodeHostName")
		found := r.Where(func(id cluster.ID) bool { return cluster.Short(hostNames[id]) == cluster.Short(host) })
		if len(found) == 1 {
			return found
		}
	}
	if err != nil {
		return nil
	}
	return []cluster.ID{named}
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
