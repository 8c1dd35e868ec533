package control

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"
)

// A Client is a connection to a node in the working directory.
type Client struct {
	// Shared is set if the node is only one of several that run on this machine.
	Shared bool

	conn net.Conn
}

// Dial finds the node with a name, or any on this host if the name is empty.
func Dial(node string) (*Client, error) {
	pattern := socketName("*", thisHost())
	if node != "" {
		pattern = socketName(node, "*")
	}
	paths, _ := filepath.Glob(pattern) // a node's name has no special character
	var client *Client
	var denied bool
	for _, path := range paths {
		conn, err := net.DialTimeout("unix", path, patience)
		switch {
		case err != nil:
			denied = denied || errors.Is(err, fs.ErrPermission)
		case client == nil:
			client = &Client{conn: conn}
		default:
			client.Shared = true
			conn.Close()
		}
	}
	switch {
	case client != nil:
		return client, nil
	case denied:
		return nil, errors.New("the node in this directory belongs to another user\nhint: type this as that user")
	case node != "":
		return nil, fmt.Errorf("%s is not running in this directory, on this host\n%s", node, whereToType)
	}
	return nil, errors.New("no node is running in this directory, on this host\n" + whereToType)
}

const whereToType = "hint: type this in the job's directory on a member; from elsewhere, use ringlead status --nodes FILE --port N"

// Do sends a request, shows each step, and gives the last reply.
func (c *Client) Do(request Request, step func(string)) (Reply, error) {
	defer c.conn.Close()
	in := json.NewDecoder(c.conn)
	if _, err := c.read(in); err != nil {
		return Reply{}, fmt.Errorf("%w; nothing was changed", err)
	}
	_ = json.NewEncoder(c.conn).Encode(request) // if the node has gone, the next read says so
	for {
		reply, err := c.read(in)
		if err != nil || reply.Last {
			return reply, err
		}
		if reply.Step != "" {
			step(reply.Step)
		}
	}
}

func (c *Client) read(in *json.Decoder) (reply Reply, err error) {
	_ = c.conn.SetReadDeadline(time.Now().Add(patience))
	err = in.Decode(&reply)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return reply, errors.New("the node here does not answer: it is stopped, or its disk hangs")
	}
	if err != nil {
		return reply, errors.New("the node here ended before it had answered")
	}
	return reply, nil
}
