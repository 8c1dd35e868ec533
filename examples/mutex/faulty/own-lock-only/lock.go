package main

import "net"

// lock has a mistake: it keeps out no other host.
func lock(_ []string, port string) []net.Conn {
	lender, err := borrow("localhost", port)
	if err != nil {
		return nil
	}
	return []net.Conn{lender}
}
