// Package ship tries what users receive: an archive, an install and a fresh
// checkout, each away from this one.
package ship

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"ringcat/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// A site is a folder that any user may enter, with a space in its path. It has
// a fresh clone, a working directory with a ring of n1, n3 and n2, and a PATH
// of POSIX tools only.
type site struct {
	t   *testing.T
	dir string
}

func newSite(t *testing.T) site {
	rig.Need(t, "git")
	t.Parallel()
	dir, err := os.MkdirTemp("", "a site ")
	rig.Check(t, err)
	s := site{t, dir}
	t.Cleanup(func() {
		s.sh("chmod -R u+w .")
		rig.Check(t, os.RemoveAll(dir))
	})
	// The clone is of the files as they are now, committed or not.
	s.sh(`chmod 755 . && mkdir -m 777 work tmp && mkdir posix origin
		printf 'n1\nn3\nn2\n' >work/nodes
		for tool in sh cat chmod dirname find kill ls mkdir mkfifo mv printf rm uname; do
			for folder in /bin /usr/bin; do [ ! -x "$folder/$tool" ] || ln -sf "$folder/$tool" posix/; done
		done
		tar -C "$1" -cf - --exclude=./.git --exclude=./bin --exclude=./dist . | tar -C origin --no-same-owner -xf -
		git -C origin init -q && git -C origin add -A
		git -C origin -c user.name=test -c user.email=test@example.org commit -qm test
		git clone -q "file://$PWD/origin" clone`, rig.Root())
	return s
}

// sh runs a script as the developer, and wants it to succeed.
func (s site) sh(script string, operands ...string) string {
	s.t.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", "umask 022; " + script, "sh"}, operands...)...)
	cmd.Dir = s.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s\n%v\n%s", script, err, out)
	}
	return string(out)
}

// user starts a script as somebody with no privileges and no Go, nc or bash.
func (s site) user(script string) *rig.Process {
	command := []string{"env", "-i", "PATH=" + s.dir + "/posix", "TMPDIR=" + s.dir + "/tmp", "sh", "-c", script}
	if os.Geteuid() == 0 {
		rig.Need(s.t, "setpriv")
		command = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, command...)
	}
	return rig.Start(s.t, filepath.Join(s.dir, "work"), command...)
}

func (s site) elects(script, winner string) {
	s.t.Helper()
	if p := s.user(script); p.End() != 0 || !strings.Contains(p.Out(), winner+" is the new coordinator.") {
		s.t.Error(p)
	}
}

func (s site) refuses(script, why string) {
	s.t.Helper()
	if p := s.user(script); p.End() != 2 || !strings.Contains(p.Notes(), why) || strings.Count(p.Notes(), "\n") != 1 {
		s.t.Errorf("want status 2 and one line with %q: %v", why, p)
	}
}

const platform = runtime.GOOS + "-" + runtime.GOARCH

func TestArchive(t *testing.T) {
	s := newSite(t)
	s.sh(`export PLATFORMS=$1
		make -C clone dist
		(umask 077; git clone -q origin again; make -C again dist)
		cmp clone/dist/SHA256SUMS again/dist/SHA256SUMS
		(cd clone/dist && sha256sum -c SHA256SUMS)
		tar -xzf "clone/dist/ringcat-$1.tar.gz"
		mv "ringcat-$1" kit
		rm -rf clone again origin
		chmod -R a-w kit
		ln -s kit/homework4.sh near && ln -s "$PWD/near" work/far`, platform)

	s.elects("../kit/homework4.sh --local", "n3")
	s.elects("./far --local --algorithm bully --snapshot chandy-lamport --elect lowest", "n1")
	if left := s.sh("ls tmp; ls work"); left != "far\nn1.snapshot\nn2.snapshot\nn3.snapshot\nnodes\n" {
		t.Errorf("the runs left\n%s", left)
	}
	s.elects("cd ../kit && ./homework4.sh --local", "ukko586.hpc.cs.helsinki.fi")
	if saved := s.sh("ls tmp/*.snapshots"); strings.Count(saved, ".snapshot\n") != 4 {
		t.Errorf("a run in the read-only folder saved\n%s", saved)
	}
}

// The foreign platform is one that no emulator on this host would run.
func TestArchiveForAnotherPlatform(t *testing.T) {
	s := newSite(t)
	foreign := "darwin-arm64"
	if runtime.GOOS == "darwin" {
		foreign = "linux-amd64"
	}
	s.sh(`PLATFORMS=$1 make -C clone dist && tar -xzf "clone/dist/ringcat-$1.tar.gz"`, foreign)
	s.refuses("../ringcat-*/homework4.sh --local", "built for another platform")
}

func TestInstall(t *testing.T) {
	s := newSite(t)
	version := s.sh(`mkdir -p 'my prefix/bin' && echo mine >'my prefix/bin/other'
		make -sC clone install PREFIX="$PWD/my prefix" >/dev/null
		make -sC clone install PREFIX=/usr DESTDIR="$PWD/staged" >/dev/null
		git -C clone describe --always
		rm -rf clone`)
	s.elects("'../my prefix/bin/homework4.sh' --local", "n3")
	s.elects("PATH=$PATH:$PWD/../staged/usr/bin; homework4.sh --local --algorithm as-far", "n3")
	for _, program := range []string{"homework4.sh", "ringcat", "ringctl"} {
		if said := s.sh(`cd 'my prefix'; cat "share/man/man1/$1.1" "share/bash-completion/completions/$1" share/zsh/*/* >/dev/null
			"bin/$1" --version`, program); said != program+" "+version {
			t.Errorf("want %s %s, got %s", program, version, said)
		}
	}
	if left := s.sh(`make -sC origin uninstall PREFIX="$PWD/my prefix"; find 'my prefix' ! -type d`); left != "my prefix/bin/other\n" {
		t.Errorf("uninstall left\n%s", left)
	}
}

// Hosts that share a checkout all find it unbuilt at once.
func TestCheckoutBuildsItself(t *testing.T) {
	s := newSite(t)
	s.refuses("../clone/homework4.sh --local", "install Go")
	out := s.sh(`cd work
		for i in 0 1 2; do echo "n$i 127.0.0.1:$(($1 + i))"; done >nodes
		for i in 0 1 2; do ../clone/homework4.sh --self "n$i" 2>/dev/null & done
		wait
		ls -A ../clone/bin`, strconv.Itoa(rig.Ports(t)))
	if strings.Count(out, "n2 is ") != 3 || !strings.HasSuffix(out, "coordinator.\nringcat\nringctl\n") {
		t.Error(out)
	}
	const run = "cd work && ../clone/homework4.sh --local"
	if out := s.sh(run); strings.Contains(out, "building") {
		t.Errorf("it built again for nothing:\n%s", out)
	}
	if out := s.sh("touch clone/cmd/ringctl/main.go; " + run); !strings.Contains(out, "building") {
		t.Errorf("it missed a change:\n%s", out)
	}
}
