package rig

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// A Cluster is the pretend hosts of ringlab up. They have no route out.
type Cluster struct {
	Dir string // the hosts' shared working directory, with the files nodes and port

	t      testing.TB
	names  []string
	router string // the id of the process that keeps the hosts
	folder string // where ringlab keeps each host's files
}

// NeedNamespaces skips a test unless it may make user namespaces.
func NeedNamespaces(t Test) {
	probe := Unshared("true")
	if runtime.GOOS != "linux" || exec.Command(probe[0], probe[1:]...).Run() != nil {
		Skip(t, "needs Linux with user namespaces, unshare and ip")
	}
}

// Unshared wraps a command so that it runs as root of private user, mount and
// network namespaces, with loopback up. The command keeps the wrapper's process id.
func Unshared(command ...string) []string {
	const script = `PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"`
	return append([]string{"unshare", "--map-root-user", "--mount", "--net", "sh", "-c", script, "sh"}, command...)
}

// NewCluster brings hosts up until the test ends.
func NewCluster(t testing.TB, names ...string) *Cluster {
	t.Helper()
	NeedNamespaces(t)
	Need(t, "nsenter")
	c := &Cluster{Dir: t.TempDir(), t: t, names: names}
	Write(t, c.Dir, "nodes", names...)
	Write(t, c.Dir, "port", "50001")

	// The hosts last until this shell's input ends, so they go even if the test is killed.
	up := exec.Command(Bin("ringlab"), "up", "sh", "-c", `echo "$PPID $RINGLAB"; read -r _ || :`)
	var notes strings.Builder
	up.Dir, up.Stderr = c.Dir, &notes
	input, err := up.StdinPipe()
	Check(t, err)
	output, err := up.StdoutPipe()
	Check(t, err)
	Check(t, up.Start())
	t.Cleanup(func() {
		input.Close()
		err := up.Wait()
		if err != nil {
			t.Errorf("ringlab up: %v\n%s", err, &notes)
		}
	})
	_, err = fmt.Fscan(output, &c.router, &c.folder)
	Check(t, err)

	for _, name := range names {
		c.pointOwnNameAtLoopback(name)
	}
	return c
}

// pointOwnNameAtLoopback makes a host's file as Debian's installer does.
func (c *Cluster) pointOwnNameAtLoopback(host string) {
	dir, file := filepath.Split(c.HostsFile(host))
	entries := strings.Replace(Read(c.t, dir, file), "\n"+c.Address(host)+" ", "\n127.0.1.1 ", 1)
	Write(c.t, dir, file, strings.TrimSuffix(entries, "\n"))
}

// ringlab is the command line that runs a verb on the router.
func (c *Cluster) ringlab(args ...string) []string {
	enter := []string{"env", "RINGLAB=" + c.folder, "nsenter", "--target", c.router, "--user", "--net", "--preserve-credentials"}
	return slices.Concat(enter, []string{Bin("ringlab")}, args)
}

// must runs a verb that has to succeed, and returns its stdout.
func (c *Cluster) must(args ...string) string {
	c.t.Helper()
	p := Start(c.t, c.Dir, c.ringlab(args...)...)
	if p.End() != 0 {
		c.t.Fatalf("failed: %v", p)
	}
	return p.Out()
}

// Command wraps a command so that it runs on a host, with the wrapper's process id.
func (c *Cluster) Command(host string, command ...string) []string {
	return c.ringlab(append([]string{"on", host}, command...)...)
}

// Start runs a command on a host, in c.Dir.
func (c *Cluster) Start(host string, command ...string) *Process {
	c.t.Helper()
	return Start(c.t, c.Dir, c.Command(host, command...)...)
}

// Run runs a command that has to succeed on a host, and returns its stdout.
func (c *Cluster) Run(host string, command ...string) string {
	c.t.Helper()
	return c.must(append([]string{"on", host}, command...)...)
}

// Address is a host's first address: 10.77.0.1 for the first host, and so on.
func (c *Cluster) Address(host string) string {
	c.t.Helper()
	number := slices.Index(c.names, host) + 1
	if number == 0 {
		c.t.Fatalf("%s is not one of the hosts", host)
	}
	return fmt.Sprintf("10.77.%d.%d", number/256, number%256)
}

// AddAddress gives a host one more address. Its calls still come from the first.
func (c *Cluster) AddAddress(host string) string {
	c.t.Helper()
	return strings.TrimSpace(c.must("add-address", host))
}

// HostsFile is the path of a host's /etc/hosts. Rewrite it in place: do not rename over it.
func (c *Cluster) HostsFile(host string) string { return filepath.Join(c.folder, host, "hosts") }

// Block drops the packets that one host sends to another.
func (c *Cluster) Block(from, to string) {
	c.t.Helper()
	c.must("block", from, to)
}

// Unplug cuts each of these hosts off from every other, so that callers time out.
func (c *Cluster) Unplug(hosts ...string) {
	c.t.Helper()
	c.separate(hosts, c.names)
}

// Split cuts these hosts off from the rest. They still reach each other.
func (c *Cluster) Split(hosts ...string) {
	c.t.Helper()
	rest := slices.DeleteFunc(slices.Clone(c.names), func(name string) bool { return slices.Contains(hosts, name) })
	c.separate(hosts, rest)
}

func (c *Cluster) separate(some, others []string) {
	c.t.Helper()
	c.Block(strings.Join(some, ","), strings.Join(others, ","))
	c.Block(strings.Join(others, ","), strings.Join(some, ","))
}

// Heal undoes every Block, Unplug and Split.
func (c *Cluster) Heal() {
	c.t.Helper()
	c.must("heal")
}

// Crash kills every process on a host. Commands can be started there again.
func (c *Cluster) Crash(host string) {
	c.t.Helper()
	c.must("crash", host)
}
