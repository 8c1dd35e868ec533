//go:build linux

package spec

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"ringcat/internal/common/text"
	"ringcat/internal/lab"
	"ringcat/internal/lab/grade"
)

// A check is one file of a spec.
type check struct {
	name, file string
	archive    *txtar.Archive // lint hands its exec lines to executeCommand

	// These are found by lint.
	points  float64
	runTime time.Duration // the longest that its runs may take together
}

// The names in a check's working directory that have a meaning.
const (
	givenFolder = "given"
	outFolder   = "out"
)

// readCheck reads a file with any line endings, and with or without a byte order mark.
func readCheck(file string) (*check, error) {
	base := filepath.Base(file)
	c := &check{name: strings.TrimSuffix(base, filepath.Ext(base)), file: file, points: 1}
	if slices.Contains(grade.OwnColumns, c.name) || text.Printable(c.name) != c.name {
		return nil, c.faultAt(1, "a check cannot be called %s\nhint: rename the file", text.Excerpt(c.name))
	}
	in, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	var content strings.Builder
	err = text.Lines(file, in, func(line string) error {
		bare := strings.TrimRight(line, " \t")
		if strings.HasPrefix(bare, "-- ") && strings.HasSuffix(bare, " --") {
			line = bare // a space after the -- would keep it from starting a file
		}
		content.WriteString(line + "\n")
		return nil
	})
	if err != nil {
		return nil, err
	}
	c.archive = txtar.Parse([]byte(content.String()))
	err = c.vetFileNames()
	for i, embedded := range c.archive.Files {
		c.archive.Files[i].Data = withoutLastBlankLines(embedded.Data)
	}
	return c, err
}

// withoutLastBlankLines drops the space that people leave between files, which would fail every cmp.
func withoutLastBlankLines(data []byte) []byte {
	lines := slices.Collect(bytes.Lines(data))
	for len(lines) > 0 && len(bytes.TrimSpace(lines[len(lines)-1])) == 0 {
		lines = lines[:len(lines)-1]
	}
	return slices.Concat(lines...)
}

func (c *check) faultAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", c.file, line, fmt.Sprintf(format, args...))
}

func (c *check) vetFileNames() error {
	var names []string
	line := 1 + strings.Count(string(c.archive.Comment), "\n")
	for _, file := range c.archive.Files {
		name := path.Clean(file.Name)
		switch {
		case !filepath.IsLocal(name) || strings.Contains(name, "$"):
			return c.faultAt(line, "%s is not a plain name within the check's folder", file.Name)
		case slices.ContainsFunc(names, func(other string) bool { return lab.IsWithin(name, other) || lab.IsWithin(other, name) }):
			return c.faultAt(line, "%s clashes with an earlier file", name)
		case lab.IsWithin(name, outFolder):
			return c.faultAt(line, "%s would be replaced, because run keeps its results in %s", name, outFolder)
		case name == givenFolder+"/nodes" || name == givenFolder+"/port":
			return c.faultAt(line, "%s is always given\nhint: call the file %[1]s", path.Base(name))
		}
		names = append(names, name)
		line += 1 + strings.Count(string(file.Data), "\n")
	}
	return nil
}

// expectation is the opening comment, which a student reads when the check fails.
func (c *check) expectation() string {
	var words []string
	for line := range strings.Lines(strings.TrimSpace(string(c.archive.Comment))) {
		comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "#")
		if !isComment {
			break
		}
		words = append(words, strings.Fields(comment)...)
	}
	return cmp.Or(strings.Join(words, " "), "the check "+c.name+" passes")
}
