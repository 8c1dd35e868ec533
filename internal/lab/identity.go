//go:build linux

package lab

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"ringcat/internal/cluster"
	"ringcat/internal/lab/network"
)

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
		err := cover(filepath.Join(folder, file), filepath.Join("/etc", file))
		canDoWithout := errors.Is(err, fs.ErrNotExist) && file != "hosts"
		if err != nil && !canDoWithout {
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
