package live

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"ringcat/internal/cluster"
	"ringcat/internal/common/route"
	"ringcat/internal/election/elect"
	"ringcat/internal/election/ring"
)

// These tests play ringcat to one node, on the clock of testing/synctest.

func TestMain(m *testing.M) {
	// A save holds signals back. The goroutine that watches for them must not start in a test's bubble.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGUSR1)
	os.Exit(m.Run())
}

// inFolder runs a test in a directory and a bubble of its own.
func inFolder(t *testing.T, test func(t *testing.T)) {
	t.Chdir(t.TempDir())
	synctest.Test(t, test)
}

// A log is what a node has written to one stream.
type log struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *log) Close() error { return nil }

// take gives what is new, once the node has nothing more to do.
func (l *log) take() string {
	synctest.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.text.Reset()
	return l.text.String()
}

// newRun is a node of the ring n1, n2, n3, with the default timers.
func newRun(t *testing.T, self cluster.ID) *Run {
	names, err := cluster.Read("nodes", strings.NewReader("n1 n1:1\nn2 n2:2\nn3 n3:3\n"), cluster.Highest)
	if err != nil {
		t.Fatal(err)
	}
	return &Run{
		Wire:     elect.Wire{Names: names, Algorithm: elect.Ring, Mode: elect.Announce},
		Env:      &elect.Env{Topology: names.Topology, Timers: ring.Timers{Wait: 300 * time.Second, Hop: time.Second, Deadline: 630 * time.Second}},
		Self:     self,
		Identity: "nodes=1",
		KeyFile:  "the-key",
	}
}

type node struct {
	t                      *testing.T
	reports                *io.PipeWriter
	orders, answers, notes log
	interrupt              func()
	ended                  chan error
}

func start(t *testing.T, run *Run) *node {
	ctx, cancel := context.WithCancel(t.Context())
	reports, writer := io.Pipe()
	n := &node{t: t, reports: writer, ended: make(chan error, 1)}
	n.interrupt = func() {
		cancel()
		writer.Close()
		synctest.Wait()
	}
	t.Cleanup(n.interrupt)
	run.Note = func(message string) { fmt.Fprintln(&n.notes, message) }
	go func() {
		_, err := run.Drive(ctx, Streams{Reports: reports, Orders: &n.orders, Answers: &n.answers})
		n.ended <- err
	}()
	synctest.Wait()
	return n
}

func (n *node) report(line string) {
	fmt.Fprintln(n.reports, line)
	synctest.Wait()
}

// exchange gives a report, and wants exactly these orders since the last.
func (n *node) exchange(report string, orders ...string) {
	n.t.Helper()
	n.report(report)
	n.wantOrders(orders...)
}

func (n *node) wantOrders(orders ...string) {
	n.t.Helper()
	if got := strings.TrimSuffix(n.orders.take(), "\n"); got != strings.Join(orders, "\n") {
		n.t.Fatalf("the orders are\n%s\nwant\n%s\nand the notes are\n%s", got, strings.Join(orders, "\n"), n.notes.take())
	}
}

// failAll lets time pass, in which each call to a host fails as the map says. It
// stops if the node ends, and gives the hosts that were probed.
func (n *node) failAll(limit time.Duration, causes map[string]route.Cause) (probed []string) {
	const tick = 10 * time.Millisecond
	for end := time.Now().Add(limit); time.Now().Before(end) && n.runs(); <-time.After(tick) {
		for line := range strings.Lines(n.orders.take()) {
			order, err := route.ParseOrder(strings.TrimSuffix(line, "\n"))
			if err != nil {
				n.t.Fatal(line, err)
			}
			if order.Text == "" {
				probed = append(probed, order.Host)
			}
			if cause := causes[order.Host]; cause == "" {
				n.report("ok " + order.ID)
			} else {
				n.report(fmt.Sprint("failed ", order.ID, " ", cause))
			}
		}
	}
	return probed
}

func (n *node) runs() bool {
	synctest.Wait()
	return len(n.ended) == 0
}

// wantFailure waits for the node to end, with an error that holds each of these.
func (n *node) wantFailure(parts ...string) {
	n.t.Helper()
	wantText(n.t, fmt.Sprint(<-n.ended), parts...)
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in\n%s", part, got)
		}
	}
}

// content is empty if there is no such file.
func content(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}
