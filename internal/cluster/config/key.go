package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"ringcat/internal/common/files"
)

// DefaultKey is the file of the key that a run with a command uses unless it is
// told otherwise. Hosts that share a home thus share a secret with no set-up.
func DefaultKey() (string, error) {
	folder := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(folder) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		folder = filepath.Join(home, ".config")
	}
	return filepath.Join(folder, "ringcat", "key"), nil
}

func ensureKey(path string) error {
	_, err := os.Stat(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	err = WriteKey(path)
	if errors.Is(err, fs.ErrExist) {
		return nil // another host was first
	}
	return err
}

// WriteKey creates a file that holds a new secret as hexadecimal digits. If the
// file exists, it is left as it is and the error is fs.ErrExist.
func WriteKey(path string) error {
	// crypto/rand has the same source, but its initialisers would slow every start of ringctl.
	generator, err := os.Open("/dev/urandom")
	if err != nil {
		return err
	}
	defer generator.Close()
	secret := make([]byte, 32)
	if _, err := io.ReadFull(generator, secret); err != nil {
		return err
	}
	if err := files.Create(path, fmt.Appendf(nil, "%x\n", secret), 0o600); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}
