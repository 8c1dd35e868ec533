package main

import "net"

// lock borrows the lock of every host that is running. Two hosts both need the
// lock of the one that started first, and the fixed order prevents a deadlock.
func lock(hosts []string, port string) []net.Conn {
	var locks []net.Conn
	for _, host := range hosts {
		lender, err := borrow(host, port)
		if err == nil {
			locks = append(locks, lender)
		}
	}
	return locks
}
