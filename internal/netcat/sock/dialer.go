package sock

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	// The next address of a name is tried when the last has been silent this long.
	attemptDelay = 250 * time.Millisecond
	// A name is looked up again when its answer is this old, or sooner after a
	// call to it has failed.
	answerLife       = 30 * time.Second
	failedAnswerLife = 250 * time.Millisecond
)

// A Dialer calls the same hosts again and again, and remembers their addresses.
// It is safe for concurrent use.
type Dialer struct {
	Options *Options
	Limit   time.Duration // for connecting; a look-up takes the time that it needs
	// CallFrom is a host whose address is used as the source, if it is this
	// machine's and can reach the target.
	CallFrom string

	mu    sync.Mutex
	names map[string]*cachedName
	own   []netip.Addr // those of CallFrom's addresses that this machine has
	ownOf []netip.Addr // the answer that own was worked out from
}

// Dial connects to whichever of a host's addresses answers first.
func (d *Dialer) Dial(host string, port uint16) (Conn, error) {
	name := d.name(host)
	addresses, err := name.addresses()
	if err != nil {
		return nil, err
	}
	conn, err := d.race(addresses, port)
	if err != nil {
		name.refresh(failedAnswerLife)
	}
	return conn, err
}

// Prepare begins to look a host up, so that the first call need not wait.
func (d *Dialer) Prepare(host string) { d.name(host).refresh(answerLife) }

// Refresh has a host looked up again, because the wrong peer answered at its address.
func (d *Dialer) Refresh(host string) { d.name(host).refresh(failedAnswerLife) }

func (d *Dialer) name(host string) *cachedName {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.names == nil {
		d.names = map[string]*cachedName{}
	}
	if d.names[host] == nil {
		d.names[host] = &cachedName{lookup: func() ([]netip.Addr, error) { return d.Options.Lookup(host) }}
	}
	return d.names[host]
}

type attempt struct {
	conn Conn
	err  error
}

// race starts a call to one address after another, without waiting for a silent
// one. If all fail, it returns the error that came first.
func (d *Dialer) race(addresses []netip.Addr, port uint16) (Conn, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	call := func(address netip.Addr) (Conn, error) {
		options := *d.Options
		options.Source = cmp.Or(options.Source, d.source(address))
		return options.dial(ctx, netip.AddrPortFrom(address, port), d.Limit)
	}
	if len(addresses) == 1 {
		return call(addresses[0])
	}
	outcomes := make(chan attempt)
	start := func(address netip.Addr) {
		conn, err := call(address)
		select {
		case outcomes <- attempt{conn, err}:
		case <-ctx.Done():
			if err == nil {
				conn.Close()
			}
		}
	}
	var firstError error
	for started, failed := 0, 0; failed < len(addresses); {
		var startNext <-chan time.Time
		if started < len(addresses) {
			go start(addresses[started])
			started++
			startNext = time.After(min(attemptDelay, d.Limit/time.Duration(len(addresses))))
		}
		select {
		case <-startNext:
		case outcome := <-outcomes:
			if outcome.err == nil {
				return outcome.conn, nil
			}
			firstError = cmp.Or(firstError, outcome.err)
			failed++
		}
	}
	return nil, firstError
}

// source is the address to call target from, or "" to let the kernel choose.
func (d *Dialer) source(target netip.Addr) string {
	if d.CallFrom == "" || target.IsLoopback() {
		return ""
	}
	for _, address := range d.ownAddresses() {
		if address.Is4() == target.Unmap().Is4() {
			return address.String()
		}
	}
	return ""
}

func (d *Dialer) ownAddresses() []netip.Addr {
	named := d.name(d.CallFrom).addressesOrNone()
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.own) == 0 || !slices.Equal(named, d.ownOf) {
		d.own = slices.DeleteFunc(slices.Clone(named), cannotCallFrom)
		d.ownOf = named
	}
	return d.own
}

func cannotCallFrom(address netip.Addr) bool {
	if address.IsLoopback() {
		return true
	}
	networks, _ := net.InterfaceAddrs() // without the list, the kernel chooses
	return !slices.ContainsFunc(networks, func(network net.Addr) bool {
		ip, isIP := network.(*net.IPNet)
		return isIP && ip.IP.Equal(address.AsSlice())
	})
}
