//go:build !linux

// Ringlab runs any script on a cluster of pretend hosts. It needs Linux.
package main

import (
	"fmt"
	"os"
)

func main() {
	fmt.Fprintln(os.Stderr, "ringlab: needs Linux, because its hosts are Linux namespaces")
	os.Exit(2)
}
