package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"ringcat/internal/common/cli"
)

var keygenVerb = &cli.Verb{
	Name:     "keygen",
	Operands: "FILE",
	Summary:  "Write a random secret for --key",
	Details:  "Only you can read the new file. A file that exists is never overwritten.",
	Example:  "ringctl keygen ~/.ring.key",
	Define: func(*cli.Call) cli.Action {
		return func(operands []string) error {
			if len(operands) != 1 || operands[0] == "" || operands[0] == "-" {
				return cli.Usagef("keygen takes the name of one file to create")
			}
			return writeKey(operands[0])
		}
	},
}

// writeKey creates a file that holds a new secret as hexadecimal digits.
func writeKey(path string) error {
	secret, err := randomSecret()
	if err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is left as it is\nhint: to replace a key, remove its file first", path)
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(f, "%x\n", secret)
	err = cmp.Or(err, f.Sync(), f.Close())
	if err != nil {
		os.Remove(path) // part of a secret must not pass for a key
	}
	return err
}

// randomSecret takes 32 bytes from the kernel's generator. crypto/rand has the
// same source, but its initialisers would slow the start of every other verb.
func randomSecret() ([]byte, error) {
	generator, err := os.Open("/dev/urandom")
	if err != nil {
		return nil, err
	}
	defer generator.Close()
	secret := make([]byte, 32)
	_, err = io.ReadFull(generator, secret)
	return secret, err
}
