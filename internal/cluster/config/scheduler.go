package config

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/common/cli"
	"ringcat/internal/common/text"
)

// A scheduler is the names of the variables that a batch system sets in a job.
// If the file nodes or port is missing, it is taken from them.
type scheduler struct {
	inJob      string // is set on every host of a job, and nowhere else
	hostFile   string // names the job's host file; Slurm has none
	jobID      string
	arrayIndex string // tells apart the tasks of an array, if they share an id
}

// Slurm comes first because it can be made to set the variables of PBS too.
var schedulers = []scheduler{
	{inJob: slurmJobID, jobID: slurmJobID},
	{inJob: "PBS_JOBID", hostFile: "PBS_NODEFILE", jobID: "PBS_JOBID"},
	{inJob: "LSB_JOBID", hostFile: "LSB_DJOB_HOSTFILE", jobID: "LSB_JOBID", arrayIndex: "LSB_JOBINDEX"},
	// Many programs besides Grid Engine set JOB_ID.
	{inJob: "SGE_TASK_ID", hostFile: "PE_HOSTFILE", jobID: "JOB_ID", arrayIndex: "SGE_TASK_ID"},
}

// currentScheduler finds the scheduler whose job this process belongs to.
func currentScheduler() (scheduler, bool) {
	for _, s := range schedulers {
		if os.Getenv(s.inJob) != "" || os.Getenv(s.hostFile) != "" {
			return s, true
		}
	}
	return scheduler{}, false
}

// schedulerRing is the hosts of the job, for want of a nodes file.
func schedulerRing(order cluster.Order) (*cluster.Ring, error) {
	if inSlurm() {
		return slurmRing(order)
	}
	s, found := currentScheduler()
	if !found {
		return nil, ErrNoNodes
	}
	file := os.Getenv(s.hostFile)
	if absent(file) {
		const hint = "hint: this host lacks the job's %s; copy that file from the job's first host, and give --hostfile"
		return nil, fmt.Errorf("%w\n"+hint, ErrNoNodes, s.hostFile)
	}
	r, err := readFile(file, cluster.ReadHostFile, order)
	if err != nil {
		return nil, fmt.Errorf("no nodes file, and %s: %w", s.hostFile, err)
	}
	return r, nil
}

// The ports of jobs lie below those that the kernel hands out.
const (
	firstJobPort = 20000
	jobPorts     = 10000
	// arrayStride keeps an array's tasks off the ports of the next jobs in the
	// queue. It shares no factor with jobPorts, so 10,000 tasks all differ.
	arrayStride = 101
)

// schedulerPort makes a port from the job's id, for want of a port file. Jobs
// that are near each other in the queue get different ones.
func schedulerPort() (uint16, error) {
	s, found := currentScheduler()
	if !found {
		return 0, cli.Usagef("no port file in this directory\nhint: echo 50001 >port, or give --port N")
	}
	id := os.Getenv(s.jobID)
	number, index := splitJobID(id)
	if s.arrayIndex != "" {
		index = os.Getenv(s.arrayIndex)
	}
	job, err := strconv.ParseUint(number, 10, 64)
	if err != nil {
		return 0, cli.Usagef("no port file, and %s=%s is not a number\nhint: give --port N", s.jobID, text.Excerpt(id))
	}
	task, _ := strconv.ParseUint(index, 10, 32) // outside an array it is empty, 0 or "undefined"
	return uint16(firstJobPort + (job%jobPorts+task*arrayStride)%jobPorts), nil
}

// splitJobID takes apart the ids of PBS: 1234.server, or 1234[7].server in an
// array. A plain number comes back as it is.
func splitJobID(id string) (number, index string) {
	id, _, _ = strings.Cut(id, ".")
	number, index, _ = strings.Cut(id, "[")
	return number, strings.TrimSuffix(index, "]")
}
