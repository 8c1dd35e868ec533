package snapshot

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// IsCoordinator reports whether a node has won, by its file in the working
// directory. Under --failover that may have changed since any file was saved, so
// the question goes to the ringlead beside this program, which asks a majority.
func IsCoordinator(node string) (bool, error) {
	s, err := Load(Path("", node))
	if !s.Has(Term) {
		return s.Get(Coordinator) == node, err
	}
	program, err := os.Executable()
	if err != nil {
		return false, err
	}
	role, err := exec.Command(filepath.Join(filepath.Dir(program), "ringlead"), "status", "--self", node, "role").Output()
	if errors.As(err, new(*exec.ExitError)) {
		return false, nil // the node does not run, or has no majority
	}
	if err != nil {
		return false, fmt.Errorf("only ringlead knows who leads under --failover: %w", err)
	}
	return string(role) == "coordinator\n", nil
}
