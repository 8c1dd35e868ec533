package lines

import (
	"io"
	"sync"
	"time"

	"ringcat/internal/netcat/secure"
	"ringcat/internal/netcat/sock"
)

// maxKept limits the connections that stay open between lines.
const maxKept = 128

// A keeper keeps keyed connections open, so that a target's next line costs no handshake.
type keeper struct {
	*Sender
	mu   sync.Mutex
	idle map[Target]*secure.KeyedConn
}

// deliver calls again if the kept connection has been closed, as by a listener
// that has been restarted. The old listener may have taken the line too.
func (k *keeper) deliver(target Target, line string) error {
	if conn := k.take(target); conn != nil {
		err := k.sendOn(conn, target, line)
		if err == nil || err == errNoReceipt || sock.TimedOut(err) {
			return err
		}
	}
	conn, err := k.call(target)
	if err != nil {
		k.Dialer.Refresh(target.Host)
		return err
	}
	return k.sendOn(conn, target, line)
}

func (k *keeper) call(target Target) (*secure.KeyedConn, error) {
	socket, err := k.Dialer.Dial(target.Host, target.Port)
	if err != nil {
		return nil, err
	}
	_ = socket.SetDeadline(time.Now().Add(k.Wait))
	keyed, err := k.Key.Call(socket)
	if err != nil {
		socket.Close()
	}
	return keyed, err
}

// sendOn keeps the connection if the line gets its receipt, and otherwise resets it.
func (k *keeper) sendOn(conn *secure.KeyedConn, target Target, line string) error {
	_ = conn.SetDeadline(time.Now().Add(k.Wait))
	_, err := io.WriteString(conn, line+"\n")
	if err == nil {
		err = conn.Flush()
	}
	if err == nil {
		err = awaitReceipt(conn, io.Discard)
	}
	if err != nil {
		sock.Reset(conn.Conn)
	} else if !k.keep(target, conn) {
		conn.Close()
	}
	return err
}

func (k *keeper) take(target Target) *secure.KeyedConn {
	k.mu.Lock()
	defer k.mu.Unlock()
	conn := k.idle[target]
	delete(k.idle, target)
	return conn
}

// keep reports whether there was room.
func (k *keeper) keep(target Target, conn *secure.KeyedConn) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.idle) == maxKept {
		return false
	}
	k.idle[target] = conn
	return true
}
