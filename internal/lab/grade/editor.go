//go:build linux

package grade

import (
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// BlameEditor names a script of the folder whose line endings or byte order mark
// explain a failure, as the start of a sentence, or gives "". The evidence is the
// command that was typed, and what it printed.
func BlameEditor(folder, evidence string) string {
	files := os.DirFS(folder)
	showsCR := strings.Contains(evidence, `\r`) || strings.Contains(evidence, "^M")
	cause := ""
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error { // it returns no error
		if err != nil || !entry.Type().IsRegular() {
			return nil
		}
		// Python takes CRLF in its stride, unless it is started by its #! line.
		isShell := path.Ext(name) == ".sh"
		wasRun := strings.Contains(evidence, "./"+name) || isShell && strings.Contains(evidence, path.Base(name))
		if !wasRun && !showsCR {
			return nil
		}
		line := firstLine(files, name)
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

// firstLine is as much of a file's first line as can be read, without its LF.
func firstLine(files fs.FS, name string) string {
	file, err := files.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 4096))
	line, _, _ := strings.Cut(string(start), "\n")
	return line
}
