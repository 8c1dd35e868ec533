package stories

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ringcat/test/rig"
)

// eachPage gives the content of each Markdown page, and the folder it is in.
func eachPage(t *testing.T, test func(t *testing.T, dir, page string)) {
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(rig.Root(), pattern))
		if len(paths) == 0 {
			t.Errorf("no page matches %s", pattern)
		}
		for _, path := range paths {
			dir, name := filepath.Split(path)
			t.Run(name, func(t *testing.T) { test(t, dir, rig.Read(t, dir, name)) })
		}
	}
}

var (
	session     = regexp.MustCompile("(?ms)^```\n(\\$ .*?)^```$")
	examplePort = regexp.MustCompile(`\b5000\d\b`)
	link        = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
)

// A page's examples run in one shell, in a folder with the example files. They
// must print what the page shows, where "..." stands for any part of a line.
func TestExamplesOfTheManual(t *testing.T) {
	eachPage(t, func(t *testing.T, _, page string) {
		dir, first := t.TempDir(), rig.Ports(t)
		ownPorts := func(s string) string {
			return examplePort.ReplaceAllStringFunc(s, func(port string) string { return fmt.Sprint(first + int(port[4]-'0')) })
		}
		for _, file := range []string{"nodes", "port"} {
			rig.Write(t, dir, file, strings.TrimSpace(ownPorts(rig.Read(t, rig.Root(), file))))
		}
		rig.Check(t, os.Symlink(rig.Homework, filepath.Join(dir, "homework4.sh")))
		script, want := "exec 2>&1\n", ""
		for _, block := range session.FindAllStringSubmatch(ownPorts(page), -1) {
			for line := range strings.Lines(block[1]) {
				if command, typed := strings.CutPrefix(line, "$ "); typed {
					script += command
				} else if line != "\n" {
					want += line
				}
			}
		}
		if shown, run := strings.Count(page, "\n$ "), strings.Count(script, "\n")-1; shown != run {
			t.Errorf("%d commands are shown, but %d are in blocks that this test runs", shown, run)
		}
		shell := rig.Start(t, dir, "sh", "-c", script+"wait")
		shell.End()
		got := strings.ReplaceAll(shell.Out(), "\n\n", "\n")
		if !regexp.MustCompile(`\A` + strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*") + `\z`).MatchString(got) {
			t.Errorf("the page shows\n%s\nbut its examples print\n%s", want, got)
		}
	})
}

func TestLinksLeadSomewhere(t *testing.T) {
	eachPage(t, func(t *testing.T, dir, page string) {
		for _, l := range link.FindAllStringSubmatch(page, -1) {
			file, anchor := l[1], l[2]
			if _, err := os.Stat(filepath.Join(dir, file)); err != nil {
				t.Error(err)
				continue
			}
			if anchor == "" {
				continue
			}
			target := page
			if file != "" {
				target = rig.Read(t, dir, file)
			}
			if !hasHeading(target, anchor) {
				t.Errorf("no heading for %s#%s", file, anchor)
			}
		}
	})
}

func hasHeading(page, anchor string) bool {
	for _, h := range heading.FindAllStringSubmatch(page, -1) {
		if strings.EqualFold(strings.ReplaceAll(h[1], " ", "-"), anchor) {
			return true
		}
	}
	return false
}
