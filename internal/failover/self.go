package failover

import (
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/cli"
)

// awaitSelf finds this node among the others. One that starts at boot, before its
// address is up, waits for that.
func (d *driver) awaitSelf() error {
	const pause = 250 * time.Millisecond
	began := time.Now()
	for {
		err := d.findSelf()
		if !config.IsTooEarly(err) && !errors.Is(err, errNoAddress) {
			return err
		}
		waited := time.Since(began)
		if d.Deadline > 0 && waited >= time.Duration(d.Deadline) {
			return fmt.Errorf("gave up after %s s: %s", d.Deadline, err.Error())
		}
		if waited >= d.patience() {
			d.once("waiting for an address to come up: " + err.Error())
		}
		select {
		case signal := <-d.Signals:
			return cli.Interrupted{Signal: signal.(syscall.Signal)}
		case <-time.After(pause):
		}
	}
}

var errNoAddress = errors.New("is not an address of this host")

func (d *driver) findSelf() error {
	r, self, err := d.Self()
	if err != nil {
		return err
	}
	d.self = r.Nodes[self]
	if _, isLiteral := d.self.IP(); !isLiteral {
		return nil
	}
	probe, err := net.Listen("tcp", net.JoinHostPort(d.self.Host(), "0"))
	if errors.Is(err, syscall.EADDRNOTAVAIL) {
		return fmt.Errorf("%s %w", d.self.Host(), errNoAddress)
	}
	if err == nil { // ringcat reports any other fault
		probe.Close()
	}
	return nil
}
