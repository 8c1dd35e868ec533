package control

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// ErrInUse means that a node of this name is running in this directory already.
var ErrInUse = errors.New("the socket is in use")

// A Handler carries out a request. It gives steps and then a last reply, unless
// gone is closed first, which means that the client has left. To reply never waits.
type Handler func(request Request, reply func(Reply), gone <-chan struct{})

// A Server is a node's socket.
type Server struct {
	listener net.Listener
	serving  sync.WaitGroup
}

// Listen makes a node's socket in dir, in place of any that a killed node has
// left. It changes the umask for a moment, so nothing else may be making files.
func Listen(dir, node string) (*Server, error) {
	path := filepath.Join(dir, socketName(node, thisHost()))
	if conn, err := net.DialTimeout("unix", path, patience); err == nil {
		conn.Close()
		return nil, ErrInUse
	}
	os.Remove(path)
	old := syscall.Umask(0o177)
	listener, err := net.Listen("unix", path)
	syscall.Umask(old)
	if err != nil {
		return nil, err
	}
	return &Server{listener: listener}, nil
}

// Serve answers clients in the background, until Close.
func (s *Server) Serve(handle Handler) {
	s.serving.Go(func() {
		for {
			conn, err := s.listener.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				time.Sleep(pulse) // descriptors may have run out
			default:
				s.serving.Go(func() { serve(conn, handle) })
			}
		}
	})
}

// Close removes the socket, and gives the last replies a moment to go out.
func (s *Server) Close() {
	s.listener.Close()
	served := make(chan struct{})
	go func() {
		s.serving.Wait()
		close(served)
	}()
	select {
	case <-served:
	case <-time.After(pulse):
	}
}

func serve(conn net.Conn, handle Handler) {
	defer conn.Close()
	const longestRequest = 4096
	const maxSteps = 128 // that wait to be sent
	out := json.NewEncoder(conn)
	var request Request
	_ = conn.SetReadDeadline(time.Now().Add(patience))
	if out.Encode(Reply{}) != nil || json.NewDecoder(io.LimitReader(conn, longestRequest)).Decode(&request) != nil {
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	gone := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, conn) // an error is the end too
		close(gone)
	}()

	replies := make(chan Reply, maxSteps+1)
	go handle(request, func(reply Reply) {
		if reply.Last || len(replies) < maxSteps {
			replies <- reply
		}
	}, gone)
	for {
		var reply Reply
		select {
		case reply = <-replies:
		case <-time.After(pulse):
		}
		if out.Encode(reply) != nil || reply.Last {
			return
		}
	}
}
