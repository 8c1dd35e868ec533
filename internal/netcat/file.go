package netcat

import (
	"errors"

	"golang.org/x/sys/unix"

	"ringcat/internal/netcat/sock"
	"ringcat/internal/netcat/stream"
)

// serveFile gives every caller the whole of the input, and outlives any one
// caller's trouble. Callers past the limit wait their turn.
func (c *Command) serveFile(callers *gate, file *stream.SharedFile) error {
	serving := make(chan struct{}, c.callerLimit(descriptorsPerFile))
	failed := make(chan error, cap(serving)+1)
	serve := func(conn connection) {
		err := c.sendFile(conn, file)
		if _, isIncomplete := errors.AsType[*stream.IncompleteError](err); isIncomplete {
			c.Note("%v", err)
		} else if err != nil {
			failed <- err
			return
		}
		<-serving
	}
	go func() {
		for {
			serving <- struct{}{}
			conn, err := callers.next()
			if err != nil {
				failed <- err
				return
			}
			go serve(conn)
		}
	}()
	return <-failed
}

func (c *Command) sendFile(conn connection, file *stream.SharedFile) error {
	defer conn.Close()
	socket, err := sock.Detach(conn)
	if err != nil {
		sock.ResetOnClose(conn.Conn, true)
		return &stream.IncompleteError{Cause: err}
	}
	defer unix.Close(socket)
	return file.Converse(c.Rules, socket, conn.layer)
}
