//go:build linux

package lab

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"ringcat/internal/common/cli"
	"ringcat/internal/common/command"
	"ringcat/internal/common/files"
	"ringcat/internal/lab/network"
)

// folderVariable names the folder that describes the hosts, for the command of
// Up and its children. It has the list of hosts, the router's socket, and a
// folder for each host with its etcFiles and a link to its network namespace.
const (
	folderVariable = "RINGLAB"
	listFile       = "_hosts.json"
	routerSocket   = "_router.sock"
	namespaceLink  = "net"
)

// Up keeps the hosts up while a command runs on their router, and returns its status as a cli.Exit.
func Up(hosts []Host, words []string) error {
	dir, err := files.MakeScratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	list, err := json.Marshal(hosts)
	if err != nil {
		return err
	}
	err = errors.Join(os.WriteFile(filepath.Join(dir, listFile), list, 0o644), writeEtcFiles(dir, hosts))
	if err != nil {
		return err
	}

	router := selfCommand(roleUp, append([]string{dir}, words...)...)
	router.SysProcAttr = newNamespaces(0, 0, syscall.CLONE_NEWNET)
	router.SysProcAttr.Pdeathsig = syscall.SIGTERM
	err = startSupervised(router, 0)
	if err != nil {
		return explainNamespaces(err)
	}
	lab, err := os.Open(fmt.Sprintf("/proc/%d/ns/user", router.Process.Pid))
	status := awaitStatus(router)
	if err != nil {
		return err
	}
	defer lab.Close()
	return cmp.Or[error](killAllUnder(lab), cli.Exit{Status: status}) // the router cannot, if it was killed
}

// startSupervised starts a command on our streams, and passes signals on to it. Unless
// grace is 0, it is killed that long after a signal.
func startSupervised(child *exec.Cmd, grace time.Duration) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	runtime.LockOSThread() // the command's Pdeathsig is sent when this thread ends
	err := child.Start()
	if err != nil {
		return err
	}
	go func() {
		for received := range signals {
			_ = child.Process.Signal(received) // it may have ended
			if grace > 0 {
				time.AfterFunc(grace, func() { _ = child.Process.Kill() })
			}
		}
	}()
	return nil
}

func awaitStatus(child *exec.Cmd) int {
	_ = child.Wait() // the status tells
	return command.Status(child.ProcessState.Sys().(syscall.WaitStatus))
}

// keepHosts is the router's side of Up.
func keepHosts(dir string, words []string) error {
	defer os.RemoveAll(dir) // Up cannot, if it was killed
	cluster, err := readCluster(dir)
	if err != nil {
		return err
	}
	net, err := network.Build(addresses(cluster.Hosts))
	if err != nil {
		return explainPowerless(err)
	}
	go func() { fmt.Fprint(os.Stderr, cli.Message("ringlab", (<-net.Failed()).Error())) }()
	err = errors.Join(new(network.Switch).Start(net), cluster.takeOrders(net))
	for i, namespace := range net.Namespaces {
		err = errors.Join(err, os.Symlink(fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), namespace.Fd()), cluster.namespace(network.Host(i))))
	}
	if err != nil {
		return err
	}
	lab, err := os.Open("/proc/self/ns/user")
	if err != nil {
		return err
	}

	var child *exec.Cmd
	err = command.Start(words, func(path string, args []string) error {
		child = &exec.Cmd{Path: path, Args: args, Env: append(os.Environ(), folderVariable+"="+dir)}
		child.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		err := startSupervised(child, 5*time.Second)
		return cmp.Or(errors.Unwrap(err), err) // the kernel's own error
	})
	if err != nil {
		return err
	}
	status := awaitStatus(child)
	return cmp.Or[error](killAllUnder(lab), cli.Exit{Status: status})
}

// A Cluster is the hosts of Up, as its command sees them.
type Cluster struct {
	Hosts  []Host
	dir    string
	socket string // a path to the router's
}

// Current is the cluster that this process was started in.
func Current() (*Cluster, error) {
	dir := os.Getenv(folderVariable)
	if dir == "" {
		return nil, errors.New("no hosts are up\nhint: this verb is for the command of ringlab up")
	}
	return readCluster(dir)
}

func readCluster(dir string) (*Cluster, error) {
	list, err := os.ReadFile(filepath.Join(dir, listFile))
	if err != nil {
		return nil, err
	}
	// The kernel takes only a short path for a socket, and the folder's may be long.
	folder, err := unix.Open(dir, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	cluster := &Cluster{dir: dir, socket: fmt.Sprintf("/proc/self/fd/%d/%s", folder, routerSocket)}
	return cluster, json.Unmarshal(list, &cluster.Hosts)
}

func (c *Cluster) folder(host network.Host) string { return filepath.Join(c.dir, c.Hosts[host].Name) }

func (c *Cluster) namespace(host network.Host) string {
	return filepath.Join(c.folder(host), namespaceLink)
}

// Exec replaces this process with a command on a host. It returns only if it fails.
func (c *Cluster) Exec(host network.Host, words []string) error {
	namespace, err := os.Open(c.namespace(host))
	if err != nil {
		return err
	}
	runtime.LockOSThread() // namespaces belong to a thread, and exec keeps that thread's
	err = errors.Join(unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET), unix.Unshare(unix.CLONE_NEWNS|unix.CLONE_NEWUTS))
	if err != nil {
		return fmt.Errorf("cannot enter %s: %w", c.Hosts[host].Name, err)
	}
	err = errors.Join(keepMountsPrivate(), takeIdentity(c.folder(host)))
	if err != nil {
		return err
	}
	environment := (&exec.Cmd{Env: append(os.Environ(), variables(c.Hosts, host)...)}).Environ() // has each name once
	return command.Become(words, environment)
}
