package netcat

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"
)

// askPassword uses the terminal, since standard input is the data.
func (c *Command) askPassword() (string, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", errors.New("the proxy wants a password, and there is no terminal to ask on\nhint: set RINGCAT_PROXY_AUTH to USER:PASSWORD")
	}
	defer tty.Close()
	// In raw mode ^C is a key, so it cannot leave the terminal without echo.
	before, err := term.MakeRaw(int(tty.Fd()))
	if err != nil {
		return "", err
	}
	defer term.Restore(int(tty.Fd()), before) //nolint:errcheck // nothing else could restore it
	password, err := term.NewTerminal(tty, "").ReadPassword(fmt.Sprintf("Proxy password for %s@%s: ", c.Proxy.AskFor, c.Proxy.Host))
	if err != nil {
		return "", errors.New("no proxy password was given")
	}
	return password, nil
}
