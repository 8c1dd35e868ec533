//go:build linux

package grade

import (
	"io/fs"
	"os"
	"path"
	"strings"

	"ringcat/internal/lab"
)

// BlameEditor names a script of the folder whose line endings or byte order mark
// explain a failure, as the start of a sentence, or gives "". The evidence is the
// command that was typed, and what it printed.
func BlameEditor(folder, evidence string) string {
	showsCR := strings.Contains(evidence, `\r`) || strings.Contains(evidence, "^M")
	cause := ""
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error { // it returns no error
		if err != nil || !entry.Type().IsRegular() {
			return nil
		}
		// Python takes CRLF in its stride, unless it is started by its #! line.
		wasNamed := strings.Contains(evidence, "./"+name)
		isShell := path.Ext(name) == ".sh" || path.Ext(name) == "" && wasNamed
		wasRun := wasNamed || isShell && strings.Contains(evidence, path.Base(name))
		if !wasRun && !showsCR {
			return nil
		}
		start, _ := lab.ReadStart(path.Join(folder, name), 4096) // what could be read will do
		line, _, _ := strings.Cut(string(start), "\n")
		switch {
		case wasRun && strings.HasPrefix(line, "\ufeff#!"):
			cause = name + " begins with a byte order mark, which hides its #! line: save it without; "
		case strings.HasSuffix(line, "\r") && (isShell || strings.HasPrefix(line, "#!")):
			cause = name + " has CRLF line endings, which break a script: save it with LF; "
		default:
			return nil
		}
		return fs.SkipAll
	})
	return cause
}
