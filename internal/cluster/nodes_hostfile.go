package cluster

import (
	"io"
	"net"
	"slices"
	"strings"

	"ringcat/internal/cluster/hostlist"
	"ringcat/internal/common/arg"
)

// ReadHostFile reads the host file of a scheduler or of MPI. They all put the
// host first on its line, and differ in how they count its slots:
//
//	n1                        PBS and LSF repeat the line
//	n1 4 all.q@n1 UNDEFINED   Grid Engine
//	user@n1 slots=4           Open MPI
//	n1:4                      MPICH
//
// Each host becomes one node, in the order of first appearance.
func ReadHostFile(file string, in io.Reader, order Order) (*Ring, error) {
	return readRing(file, in, order, func(b *Builder, words []string) error {
		hosts, err := hostlist.Expand(words[0])
		if err != nil {
			return err
		}
		for _, host := range hosts {
			if err := b.addOnce(host); err != nil {
				return err
			}
		}
		return nil
	})
}

// addOnce adds the host of [USER@]HOST[:SLOTS], unless it is a node already.
func (b *Builder) addOnce(entry string) error {
	host := entry[strings.LastIndex(entry, "@")+1:]
	if endsInColonAndNumber(host) {
		host, _, _ = net.SplitHostPort(host)
	}
	name, err := Canonical(host)
	if err != nil {
		return err
	}
	if b.has(name) {
		return nil
	}
	return b.Add(name)
}

// resemblesHostFile reports whether a line has one of the forms that only a host file allows.
func (b *Builder) resemblesHostFile(words []string) bool {
	host, rest := words[0], words[1:]
	if strings.Contains(host, "@") || endsInColonAndNumber(host) {
		return true
	}
	if len(rest) > 0 && arg.Digits(rest[0]) {
		return true
	}
	if slices.ContainsFunc(rest, isMaxSlots) {
		return true
	}
	name, _ := Canonical(host) // a malformed name is no repeat
	return b.has(name) && (len(rest) == 0 || strings.HasPrefix(rest[0], "slots="))
}

// isMaxSlots knows both of Open MPI's spellings.
func isMaxSlots(word string) bool {
	return strings.HasPrefix(word, "max_slots=") || strings.HasPrefix(word, "max-slots=")
}
