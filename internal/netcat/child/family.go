package child

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"ringcat/internal/netcat/sock"
)

// scanning lets one scan of /proc run at a time, since each takes descriptors.
var scanning sync.Mutex

// descendants finds a process's children, theirs, and so on. It finds none on a
// system without Linux's /proc.
//
// A process group would be simpler, but Ctrl-C would then miss the program.
func descendants(pid int) []*os.Process {
	scanning.Lock()
	defer scanning.Unlock()
	children := childrenByParent()
	var found []*os.Process
	for queue := children[pid]; len(queue) > 0; queue = queue[1:] {
		// On Linux this holds on to the process itself, even if its number is reused.
		if process, err := os.FindProcess(queue[0]); err == nil {
			found = append(found, process)
		}
		queue = append(queue, children[queue[0]]...)
	}
	return found
}

func childrenByParent() map[int][]int {
	children := map[int][]int{}
	entries, _ := readWithRetry(os.ReadDir, "/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The line is "PID (NAME) STATE PARENT ...", and NAME may hold anything.
		status, _ := readWithRetry(os.ReadFile, fmt.Sprintf("/proc/%d/stat", pid))
		afterName := string(status[strings.LastIndexByte(string(status), ')')+1:])
		var state string
		var parent int
		if _, err := fmt.Sscan(afterName, &state, &parent); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	return children
}

// readWithRetry waits a little for a descriptor, if the process has none to spare.
func readWithRetry[T any](read func(path string) (T, error), path string) (content T, err error) {
	_ = sock.Retry(time.Second, sock.RoomPause, func() error {
		content, err = read(path)
		if sock.OutOfDescriptors(err) {
			return err
		}
		return nil
	})
	return content, err
}
