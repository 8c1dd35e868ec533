package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Below lists a process's descendants at a cost that does not grow with the rest
// of the host. Unlike List, it may miss one whose sibling ends meanwhile.
func Below(pid int) Table {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		table, _ := List() // a kernel may be built without those files
		return table.Descendants(pid)
	}
	found := childrenOf(pid)
	for i := 0; i < len(found); i++ {
		found = append(found, childrenOf(found[i].PID)...)
	}
	return found
}

func childrenOf(pid int) (children Table) {
	lists, _ := filepath.Glob(fmt.Sprint("/proc/", pid, "/task/*/children")) // the pattern is valid
	for _, list := range lists {
		content, _ := os.ReadFile(list) // the thread may have ended
		for word := range strings.FieldsSeq(string(content)) {
			id, _ := strconv.Atoi(word)
			if child, err := Read(id); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}
