package cluster

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

// Each of these lists n2 and then n1, and is no nodes file.
var hostFiles = map[string]string{
	"PBS and LSF":            "n2\nn2\nn1\nn1\n",
	"PBS, scattered":         "n2\nn1\nN2\nn1.\n",
	"LSF, written by a user": "# hosts\nn2 4\nn1\nn2 1\n",
	"Grid Engine":            "n2 4 all.q@n2 UNDEFINED\nn1 2 all.q@n1 0,0:0,1\nn2 1 long.q@n2 <NULL>\n",
	"Open MPI":               "n2 slots=4 max_slots=8\nn1 max-slots=4\n",
	"Open MPI, repeated":     "n2 slots=2\nn1 slots=2\nn2 slots=2\n",
	"Open MPI, with users":   "ann@n2 slots=4\nann@example.test@n1\n",
	"MPICH":                  " n2:2  # two here\n n1:3 user=ann\n",
	"pdsh":                   "ann@n[2,1]\n",
	"from Windows":           "\ufeffn2:2\r\n\r\nn1:2",
}

func TestHostFiles(t *testing.T) {
	for kind, file := range hostFiles {
		r, err := ReadHostFile("hosts", strings.NewReader(file), Highest)
		if err != nil {
			t.Errorf("%s: %v", kind, err)
			continue
		}
		if !slices.Equal(r.Nodes, []Node{{Name: "n2"}, {Name: "n1"}}) {
			t.Errorf("%s: got %v", kind, r.Nodes)
		}
	}
}

func TestAnIPv6AddressHasNoSlots(t *testing.T) {
	r, err := ReadHostFile("hosts", strings.NewReader("fd00::1:4\n[fd00::2]:4\n10.0.0.3:4\n"), Highest)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(r.Nodes, []Node{{Name: "fd00::1:4"}, {Name: "fd00::2"}, {Name: "10.0.0.3"}}) {
		t.Errorf("got %v", r.Nodes)
	}
}

func TestHostFileFaults(t *testing.T) {
	for file, want := range map[string]string{
		"# none\n":             "hosts: no nodes",
		"a\n^b\n":              `hosts:2: "^b" is not a host name`, // Open MPI's way to exclude a host
		"+n2 slots=2\n":        `"+n2" is not a host name`,
		"a:many\n":             `"a:many" is not a host name`,
		"ann@\n":               `"" is not a host name`,
		"n[1-10000]\nn1\nm1\n": "hosts:3: more than the limit of 10,000 nodes",
	} {
		_, err := ReadHostFile("hosts", strings.NewReader(file), Highest)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func TestReadRecognisesAHostFile(t *testing.T) {
	for kind, file := range hostFiles {
		_, err := Read("nodes", strings.NewReader(file), Highest)
		if !errors.As(err, &HostFileError{}) {
			t.Errorf("%s: got %v", kind, err)
		}
	}
	for _, file := range []string{"a priority=x", "a h:0", "a h:1\na h:2", "n[1", "a;b"} {
		_, err := Read("nodes", strings.NewReader(file), Highest)
		if err == nil || errors.As(err, &HostFileError{}) {
			t.Errorf("%q is a faulty nodes file, but got %#v", file, err)
		}
	}
}
