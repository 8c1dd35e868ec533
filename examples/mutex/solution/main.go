// Mutex takes turns with the other hosts. Every host lends out one lock, for as
// long as the borrower's connection lasts, so a crash gives it back.
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"strings"
	"time"
)

func main() {
	port := words("port")[0]
	listener, err := net.Listen("tcp", ":"+port)
	if err != nil {
		log.Fatal(err)
	}
	go takeTurns(words("nodes"), port)
	for {
		borrower, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Fprintln(borrower, "yours")
		_, _ = io.Copy(io.Discard, borrower) // until it hangs up, or crashes
		borrower.Close()
	}
}

func takeTurns(hosts []string, port string) {
	for range 3 {
		locks := lock(hosts, port)
		fmt.Println("enter")
		time.Sleep(200 * time.Millisecond)
		fmt.Println("leave")
		for _, lender := range locks {
			fmt.Fprintln(lender, "thanks")
			lender.Close()
		}
	}
	fmt.Println("done")
}

// borrow waits for a host's lock. It fails if the host is not running.
func borrow(host, port string) (net.Conn, error) {
	lender, err := net.Dial("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, err
	}
	_, err = io.ReadFull(lender, make([]byte, len("yours\n")))
	if err != nil {
		lender.Close()
		return nil, err
	}
	return lender, nil
}

func words(file string) []string {
	content, err := os.ReadFile(file)
	if err != nil {
		log.Fatal(err)
	}
	return strings.Fields(string(content))
}
