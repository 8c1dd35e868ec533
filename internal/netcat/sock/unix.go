package sock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func (o *Options) unixNetwork() string {
	if o.Datagrams {
		return "unixgram"
	}
	return "unix"
}

// ListenUnix is Listen for a path. It replaces only a socket that nobody has open.
func (o *Options) ListenUnix(path string) (Socket, net.Addr, error) {
	if err := clearPath(path); err != nil {
		return nil, nil, err
	}
	return o.listen(o.unixNetwork(), path)
}

// ReplyPath is the address of a datagram client, to which replies go: Source,
// or a new one. The caller calls tidy once it has closed the socket.
func (o *Options) ReplyPath() (path string, tidy func()) {
	if o.Source != "" {
		return o.Source, func() {}
	}
	path = scratchPath(fmt.Sprintf("ringcat.%x", rand.Uint64()))
	return path, func() { _ = clearPath(path) }
}

// DialUnix connects to a path, from the path own unless that is empty. A
// LocalError is about own.
func (o *Options) DialUnix(path, own string, limit time.Duration) (Conn, error) {
	dialer := net.Dialer{Control: o.control}
	if own != "" {
		dialer.LocalAddr = &net.UnixAddr{Name: own, Net: o.unixNetwork()}
	}
	start := time.Now()
	for {
		if err := clearPath(own); err != nil {
			return nil, &LocalError{own, err}
		}
		if err := checkLength(path); err != nil {
			return nil, err
		}
		conn, err := connect(context.Background(), &dialer, o.unixNetwork(), path, own)
		queueIsFull := errors.Is(err, unix.EAGAIN)
		if !queueIsFull || limit > 0 && time.Since(start) > limit {
			return conn, err
		}
		time.Sleep(RoomPause)
	}
}

func isAbstract(path string) bool { return strings.HasPrefix(path, "@") }

func checkLength(path string) error {
	room := len(unix.RawSockaddrUnix{}.Path)
	if !isAbstract(path) {
		room-- // a file's name ends in a zero byte
	}
	if len(path) > room {
		return unix.ENAMETOOLONG
	}
	return nil
}

// ErrNotSocket is a path that holds something which must not be replaced.
var ErrNotSocket = errors.New("the file exists and is not a socket, so it was left alone")

// clearPath removes a socket that nobody has open.
func clearPath(path string) error {
	info, err := os.Lstat(path)
	if err != nil || isAbstract(path) {
		return checkLength(path)
	}
	if info.Mode().Type() != fs.ModeSocket {
		return ErrNotSocket
	}
	// A listener of either kind never notices a datagram socket's connect.
	probe, err := net.Dial("unixgram", path)
	if errors.Is(err, unix.ECONNREFUSED) {
		return os.Remove(path)
	}
	if err == nil {
		probe.Close()
	}
	return unix.EADDRINUSE
}
