// Package rig is what the end-to-end tests share: the real binaries, ports of
// their own, and peers that may not be installed.
package rig

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Root is the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Bin is the path of one of our programs.
func Bin(name string) string {
	if flag.Parsed() { // the tests have begun, so go test is watching what they read
		dependOnTheProduct()
	}
	return filepath.Join(Root(), "bin", name)
}

// dependOnTheProduct looks at every file that the programs and scripts come
// from. go test does not see what a subprocess reads, and would otherwise answer
// from its cache after a change to any of them.
var dependOnTheProduct = sync.OnceFunc(func() {
	for _, top := range []string{"bin", "cmd", "internal", "scripts", "tools", "completions", "docs", "man", "homework4.sh", "Makefile", "go.mod"} {
		_ = filepath.Walk(filepath.Join(Root(), top), func(string, fs.FileInfo, error) error { return nil })
	}
})

// Main is a TestMain that first brings the binaries up to date.
func Main(m *testing.M) {
	if out, err := exec.Command("make", "-s", "-C", Root(), "build").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "make build: %v\n%s", err, out)
		os.Exit(1)
	}
	restoreSignals()

	// The default key must not land in the home of whoever runs the tests.
	settings, err := os.MkdirTemp("", "settings")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Setenv("XDG_CONFIG_HOME", settings)
	status := m.Run()
	os.RemoveAll(settings)
	os.Exit(status)
}

// restoreSignals is for tests that run under nohup or in the background. A
// program inherits a signal that is ignored, but not one that is caught.
func restoreSignals() {
	for _, each := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(each) {
			signal.Notify(make(chan os.Signal, 1), each)
		}
	}
}

// A Test is the part of testing.TB that testscript's T has too.
type Test interface {
	Skip(args ...any)
	Fatal(args ...any)
}

// Skip skips a test that this machine cannot run. In CI it fails instead.
func Skip(t Test, why string) {
	if os.Getenv("CI") != "" {
		t.Fatal("a skip is a failure in CI: " + why)
	}
	if list, err := os.OpenFile(os.Getenv("RIG_SKIPS"), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		fmt.Fprintln(list, "skipped:", why) // for make test to sum up
		list.Close()
	}
	t.Skip(why)
}

// Need skips a test unless the programs are installed.
func Need(t Test, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Skip(t, "needs "+program)
		}
	}
}

// Block is how many ports ClaimPorts gives.
const Block = 79

// ClaimPorts reserves the loopback ports first to first+Block-1 against every
// other test, in any process, by listening on the port before them. They lie
// below the ports that --local and the kernel hand out.
func ClaimPorts(t Test) (first int, release func()) {
	const low, blocks = 10000, 125
	for _, block := range rand.Perm(blocks) {
		guard := low + block*(Block+1)
		if l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", guard)); err == nil {
			return guard + 1, func() { l.Close() }
		}
	}
	t.Fatal("no free block of ports")
	return 0, nil
}

// Ports is ClaimPorts until the end of the test.
func Ports(t testing.TB) (first int) {
	first, release := ClaimPorts(t)
	t.Cleanup(release)
	return first
}

// Eventually reports whether a condition comes true within half a minute.
func Eventually(condition func() bool) bool {
	for end := time.Now().Add(30 * time.Second); time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}
