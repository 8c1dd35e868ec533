//go:build linux

package grade

import (
	"errors"
	"fmt"
	"os"
)

// A load is what everybody asks of the machine.
type load struct {
	threads    int     // those that have a core or wait for one, apart from the caller
	freeMemory float64 // as a share of all
}

func readLoad() (load, error) {
	var skipped, total, available float64
	var runnable int
	err := errors.Join(
		scanFile("/proc/loadavg", "%f %f %f %d/", &skipped, &skipped, &skipped, &runnable),
		scanFile("/proc/meminfo", "MemTotal: %f kB\nMemFree: %f kB\nMemAvailable: %f", &total, &skipped, &available),
	)
	return load{threads: runnable - 1, freeMemory: available / total}, err
}

func scanFile(path, format string, values ...any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	_, err = fmt.Sscanf(string(content), format, values...)
	return err
}
