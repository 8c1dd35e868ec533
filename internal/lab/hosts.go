//go:build linux

// Package lab makes a cluster of pretend hosts on one Linux machine, without
// privileges, and runs commands on it.
//
// The program starts itself again in a new user namespace, where it may make
// the other namespaces. That process is the router. Run has it follow a Plan,
// and Up has it keep the hosts for a command that uses them as it likes.
package lab

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"ringcat/internal/cluster"
	"ringcat/internal/lab/network"
)

// A Host is one pretend machine.
type Host struct {
	Name    string // as in the nodes file
	Alias   string // another name that the nodes file calls it by, or empty
	Address netip.Addr
}

// maxHostName is the kernel's limit, in bytes.
const maxHostName = 64

// Hosts gives each node a host. A node that the file gives an address keeps it.
func Hosts(nodes *cluster.Ring) ([]Host, error) {
	if len(nodes.Nodes) > network.MaxHosts {
		return nil, fmt.Errorf("%d nodes are more than the lab's limit of %d hosts", len(nodes.Nodes), network.MaxHosts)
	}
	var hosts []Host
	owners := map[string]string{} // the node at each address or alias
	for i, node := range nodes.Nodes {
		host := Host{Name: node.Name, Alias: node.Address, Address: network.Host(i).Address()}
		address, given := node.IP()
		if given {
			host.Alias, host.Address = "", address
		}
		if !host.Address.Is4() || !host.Address.IsGlobalUnicast() || node.Host() == "localhost" {
			return nil, fmt.Errorf("%s cannot be a host at %s: give it a name alone, or an IPv4 address that is not loopback", node.Name, node.Host())
		}
		if len(cluster.Short(host.Name)) > maxHostName {
			return nil, fmt.Errorf("%s is longer than the limit of %d bytes for a host's name", cluster.Short(host.Name), maxHostName)
		}
		for _, place := range []string{host.Address.String(), cmp.Or(host.Alias, host.Name)} {
			if owner := owners[place]; owner != "" && owner != host.Name {
				return nil, fmt.Errorf("%s and %s are both at %s: the lab gives each node a host of its own", owner, host.Name, place)
			}
			owners[place] = host.Name
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

// ownName is what hostname prints on a host: the first label of its name, as on
// most clusters, unless another host has the same one.
func ownName(hosts []Host, host network.Host) string {
	name := hosts[host].Name
	shared := slices.ContainsFunc(hosts, func(other Host) bool {
		return other.Name != name && cluster.Short(other.Name) == cluster.Short(name)
	})
	if shared && len(name) <= maxHostName {
		return name
	}
	return cluster.Short(name)
}

func addresses(hosts []Host) []netip.Addr {
	var all []netip.Addr
	for _, host := range hosts {
		all = append(all, host.Address)
	}
	return all
}

func hostsFile(hosts []Host) string {
	var file strings.Builder
	file.WriteString("127.0.0.1 localhost\n")
	for _, host := range hosts {
		names := slices.Compact([]string{host.Name, cluster.Short(host.Name), cmp.Or(host.Alias, cluster.Short(host.Name))})
		fmt.Fprintln(&file, host.Address, strings.Join(names, " "))
	}
	return file.String()
}

// etcFiles are the files of /etc that each host has its own version of.
var etcFiles = []string{"hostname", "hosts", "resolv.conf", "nsswitch.conf"}

// writeEtcFiles makes a folder in dir for each host, with its etcFiles. No
// look-up may leave the lab, so the name server is one that does not exist, and
// services that are reached through a socket file are not asked.
func writeEtcFiles(dir string, hosts []Host) error {
	services, err := os.ReadFile("/etc/nsswitch.conf")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	contents := map[string]string{
		"hosts":         hostsFile(hosts),
		"resolv.conf":   "nameserver 127.0.0.1\n",
		"nsswitch.conf": "hosts: files dns\n" + regexp.MustCompile(`(?m)^\s*hosts:.*`).ReplaceAllString(string(services), ""),
	}
	for i, host := range hosts {
		contents["hostname"] = ownName(hosts, network.Host(i)) + "\n"
		err := os.MkdirAll(filepath.Join(dir, host.Name), 0o755)
		for _, name := range etcFiles {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, host.Name, name), []byte(contents[name]), 0o644))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// takeIdentity gives the caller the name and the etcFiles in a host's folder.
// The caller must have mount and host-name namespaces of its own.
func takeIdentity(folder string) error {
	name, err := os.ReadFile(filepath.Join(folder, "hostname"))
	if err != nil {
		return err
	}
	err = unix.Sethostname([]byte(strings.TrimSpace(string(name))))
	if err != nil {
		return fmt.Errorf("setting the host's name: %w", err)
	}
	for _, file := range etcFiles {
		err := bind(filepath.Join(folder, file), filepath.Join("/etc", file))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	// The name cache would answer from the real machine's files and servers.
	err = mountMemory("/var/run/nscd", "")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Every lists the numbers of all the hosts.
func Every(hosts []Host) []network.Host {
	all := make([]network.Host, len(hosts))
	for i := range all {
		all[i] = network.Host(i)
	}
	return all
}
