package clock

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"ringcat/internal/failover/lease"
)

// Go's own clock and timers stand still while the host is suspended, though
// the other hosts count that time against the lease. This clock counts it too.
const source = unix.CLOCK_BOOTTIME

type timer struct {
	fd   int
	file *os.File
}

func (t *timer) open(ring func()) error {
	fd, err := unix.TimerfdCreate(source, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return fmt.Errorf("cannot make a timer: %w", err)
	}
	t.fd = fd
	t.file = os.NewFile(uintptr(fd), "timer")
	go func() {
		var count [8]byte
		for {
			if _, err := t.file.Read(count[:]); err != nil {
				return
			}
			ring()
		}
	}()
	return nil
}

// Set replaces the time of the alarm.
func (t *timer) Set(at lease.Time) {
	when := unix.ItimerSpec{Value: unix.NsecToTimespec(max(int64(at), 1))} // 0 would disarm it
	if err := unix.TimerfdSettime(t.fd, unix.TFD_TIMER_ABSTIME, &when, nil); err != nil {
		panic(err) // only a closed alarm can fail
	}
}

// Close frees the alarm.
func (t *timer) Close() { t.file.Close() }
