// Package ship tries what users receive: an archive, an install and a fresh
// checkout, each away from this one.
package ship

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
		for tool in sh cat chmod dirname find kill mkdir mkfifo mv printf readlink rm uname; do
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

// keepsRunning tries --failover, whose nodes all end with the command's status.
func (s site) keepsRunning(script string) {
	s.t.Helper()
	p := s.user(script + " --local --failover -- sh -c 'echo ran; exit 7'; status=$?; rm ./*.raft; exit $status")
	if p.End() != 7 || strings.Count(p.Out(), ": ran\n") != 1 {
		s.t.Error(p)
	}
}

func (s site) wantLinksToLeadSomewhere(kit string) {
	s.t.Helper()
	link := regexp.MustCompile(`\]\(([^)#:]+)[#)]`)
	pages := strings.Split(strings.TrimSpace(s.sh(`find "$1" -name '*.md'`, kit)), "\n")
	if len(pages) < 10 {
		s.t.Errorf("the manual has only %q", pages)
	}
	for _, page := range pages {
		for _, target := range link.FindAllStringSubmatch(rig.Read(s.t, s.dir, page), -1) {
			if _, err := os.Stat(filepath.Join(s.dir, filepath.Dir(page), target[1])); err != nil {
				s.t.Errorf("%s has a dead link to %s", page, target[1])
			}
		}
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

	s.wantLinksToLeadSomewhere("kit")
	s.elects("../kit/homework4.sh --local", "n3")
	s.keepsRunning("../kit/homework4.sh")
	s.elects("QUOTING_STYLE=c ./far --local --algorithm bully --snapshot chandy-lamport --elect lowest", "n1")
	if left := s.sh("ls tmp; ls work"); left != "far\nn1.snapshot\nn2.snapshot\nn3.snapshot\nnodes\n" {
		t.Errorf("the runs left\n%s", left)
	}
	s.elects("cd ../kit && ./homework4.sh --local", "ukko586.hpc.cs.helsinki.fi")
	if saved := s.sh("ls tmp/*.snapshots"); strings.Count(saved, ".snapshot\n") != 4 {
		t.Errorf("a run in the read-only folder saved\n%s", saved)
	}
}

// Hosts that share a home all run the one file for the first time at once.
func TestOneFile(t *testing.T) {
	if platform != "linux-amd64" {
		rig.Skip(t, "needs linux/amd64")
	}
	s := newSite(t)
	s.sh(`PLATFORMS=linux-amd64 make -C clone dist
		cp clone/dist/homework4.sh 'hand in.sh' && cp clone/homework4.sh alone.sh
		head -c -5000 'hand in.sh' >cut.sh && chmod +x cut.sh
		rm -rf clone origin && mkdir -m 777 home
		for tool in gzip id mktemp sed tar; do ln -s "$(command -v $tool)" posix/; done
		for i in 0 1 2; do echo "n$i 127.0.0.1:$(($1 + i))"; done >work/nodes`, strconv.Itoa(rig.Ports(t)))

	const atHome = "export HOME=$PWD/../home; "
	s.elects(atHome+`for i in 0 1 2; do '../hand in.sh' --self n$i & done; wait`, "n2")
	if kits := s.sh("cd home/.cache/ringcat && stat -c '%a' . *"); kits != "700\n700\n" {
		t.Errorf("want one private copy in a private cache, got the modes\n%s", kits)
	}
	s.sh("rm posix/tar") // it is not needed again
	s.elects(atHome+"'../hand in.sh' --local", "n2")
	s.keepsRunning("HOME='" + s.dir + "/home' '../hand in.sh'")

	s.sh(`ln -s "$(command -v tar)" posix/`)
	s.elects("HOME=/nonexistent '../hand in.sh' --local && rm -r ../tmp/ringcat-cache-*", "n2")
	if p := s.user("../cut.sh --local"); p.End() != 2 || !strings.Contains(p.Notes(), "this file is damaged") {
		t.Error(p)
	}
	s.refuses("../alone.sh", "scripts/ is not beside this file")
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
	s.elects("'../my prefix/bin/ringrun' --local", "n3")
	s.keepsRunning("'../my prefix/bin/ringrun'")
	s.sh(`cd 'my prefix/share' && cat man/man1/ringrun.1 zsh/*/* && cd bash-completion/completions && cat homework4.sh ringrun ringcat ringctl`)
	programs := []string{"homework4.sh", "ringcat", "ringctl", "ringlead"}
	if runtime.GOOS == "linux" {
		programs = append(programs, "ringlab")
	}
	for _, program := range programs {
		said := s.sh(`cd 'my prefix'; cat "share/man/man1/$1.1" >/dev/null; "bin/$1" --version`, program)
		if said != program+" "+version {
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
	s.refuses("../clone/homework4.sh --local", "install Go 1.26")
	s.sh(`mkdir old && printf '#!/bin/sh\n[ $1 = version ] && echo go version go1.19.8 linux/amd64\n' >old/go && chmod +x old/go`)
	if p := s.user("PATH=$PWD/../old:$PATH ../clone/homework4.sh --local"); p.End() != 2 || !strings.Contains(p.Notes(), "or later, and this host has go1.19.8") {
		t.Error(p)
	}
	s.sh("rm -rf clone/bin")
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

	// On NFS, replacing a program would crash it on the hosts that are running it.
	const files = "ls -i clone/bin"
	before := s.sh(files)
	s.sh(`clone/tools/build.sh "$PWD/clone/bin" ringcat ringctl`)
	if after := s.sh(files); after != before {
		t.Errorf("a second build replaced\n%swith\n%s", before, after)
	}
}

// go test cannot see by itself that a story depends on the programs' source.
func TestABrokenProgramFailsACachedStory(t *testing.T) {
	s := newSite(t)
	// go test does not cache a result that depends on a file changed just now.
	const story = `cd clone; go test ./test/stories -run TestStories/verbs-facts || echo failed`
	s.sh(`make -C clone build; find clone -name .git -prune -o -exec touch -t 202001010000 {} +`)
	s.sh(story)
	if out := s.sh(story); !strings.Contains(out, "(cached)") {
		t.Fatalf("the cache is not in use:\n%s", out)
	}
	s.sh(`printf 'package main\n\nfunc init() { panic("broken") }\n' >clone/cmd/ringctl/broken.go`)
	if out := s.sh(story); !strings.HasSuffix(out, "failed\n") {
		t.Errorf("a broken ringctl passed:\n%s", out)
	}
}
