package main

import (
	"errors"
	"fmt"
	"io/fs"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
)

var keygenVerb = &cli.Verb{
	Name:     "keygen",
	Operands: "FILE",
	Summary:  "Write a random secret for --key",
	Details:  "Only you can read the new file. A file that exists is never overwritten.",
	Example:  "ringctl keygen ~/.ring.key",
	Define:   func(*cli.Call) cli.Action { return writeKey },
}

func writeKey(operands []string) error {
	if len(operands) != 1 || operands[0] == "" || operands[0] == "-" {
		return cli.Usagef("keygen takes the name of one file to create")
	}
	err := config.WriteKey(operands[0])
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is left as it is\nhint: to replace a key, remove its file first", operands[0])
	}
	return err
}
