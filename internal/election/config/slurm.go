package config

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strconv"

	"ringcat/internal/common/text"
	"ringcat/internal/election/ring"
)

// Inside a Slurm job, the job stands in for whichever file is missing.

func inSlurm() bool { return os.Getenv("SLURM_JOB_ID") != "" }

func slurmNode() string { return os.Getenv("SLURMD_NODENAME") }

// slurmRing is the nodes of the step, since srun may use only part of a job.
func slurmRing(order ring.Order) (*ring.Ring, error) {
	const command = "scontrol show hostnames"
	list := cmp.Or(os.Getenv("SLURM_STEP_NODELIST"), os.Getenv("SLURM_JOB_NODELIST"))
	scontrol := exec.Command("scontrol", "show", "hostnames")
	if list != "" {
		scontrol.Args = append(scontrol.Args, list)
	}
	scontrol.Stderr = os.Stderr
	names, err := scontrol.Output()
	if err != nil {
		return nil, fmt.Errorf("no nodes file, and %s failed: %w", command, err)
	}
	return ring.Read(command, bytes.NewReader(names), order)
}

// slurmPort differs between jobs that are near each other in the queue, and
// lies below the ports that the kernel hands out.
func slurmPort() (uint16, error) {
	job, err := strconv.ParseUint(os.Getenv("SLURM_JOB_ID"), 10, 64)
	if err != nil {
		return 0, errorf("no port file, and SLURM_JOB_ID=%s is not a number", text.Excerpt(os.Getenv("SLURM_JOB_ID")))
	}
	return uint16(20000 + job%10000), nil
}
