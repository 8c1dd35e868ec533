// Package text reads lines, from files that people type and from the wire,
// in bounded memory.
package text

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLine is the longest line, in bytes and without its LF.
const MaxLine = 4 << 20

// ErrTooLong reports a line past MaxLine.
var ErrTooLong = errors.New("the line is longer than the limit of 4 MiB")

// ReadLine returns the next line without its LF, which the last line may lack.
// It gives up as soon as the line passes limit. If grew is not nil, it is told
// the size so far of a line that outgrows r's buffer.
func ReadLine(r *bufio.Reader, limit int, grew func(size int)) (string, error) {
	var line strings.Builder
	for {
		part, err := r.ReadSlice('\n')
		if err == nil {
			part = part[:len(part)-1]
		}
		if line.Len()+len(part) > limit {
			if err == nil {
				_ = r.UnreadByte() // leave the LF for a caller that skips to it
			}
			return "", ErrTooLong
		}
		line.Write(part)
		switch {
		case err == nil, err == io.EOF && line.Len() > 0:
			return line.String(), nil
		case err != bufio.ErrBufferFull:
			return "", err
		case grew != nil:
			grew(line.Cap())
		}
	}
}

// Stream calls each for every line of r, or with ErrTooLong in place of a line
// that it skips. Lines may pass MaxLine by the few words that frame them.
func Stream(r io.Reader, each func(line string, err error)) error {
	const framing = 1024
	in := bufio.NewReaderSize(r, 64<<10)
	for {
		line, err := ReadLine(in, MaxLine+framing, nil)
		if err == io.EOF {
			return nil
		}
		if err != nil && err != ErrTooLong {
			return err
		}
		each(line, err)
		for err == ErrTooLong || err == bufio.ErrBufferFull {
			_, err = in.ReadSlice('\n')
		}
	}
}

// Decode drops a byte order mark from r and honours what it says.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Lines calls each with every line of a typed file, whatever its line endings.
// An error is returned behind the file's name and the line's number.
func Lines(name string, r io.Reader, each func(line string) error) error {
	in := bufio.NewReader(Decode(r))
	for number := 1; ; {
		line, err := ReadLine(in, MaxLine, nil)
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", name, number, err)
		}
		for row := range strings.SplitSeq(strings.TrimRight(line, "\r"), "\r") {
			if err := each(row); err != nil {
				return fmt.Errorf("%s:%d: %w", name, number, err)
			}
			number++
		}
	}
}

// Words is Lines for a file of words, where blank lines, # comments, padding
// and letter case make no difference.
func Words(name string, r io.Reader, each func(words []string) error) error {
	return Lines(name, r, func(line string) error {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(strings.ToLower(line)); len(words) > 0 {
			return each(words)
		}
		return nil
	})
}

// Excerpt quotes the start of untrusted text, so that it is safe on a terminal.
func Excerpt(s string) string {
	const most = 80
	if len(s) > most {
		return strconv.Quote(s[:most]) + "..."
	}
	return strconv.Quote(s)
}

// Printable spells out, as Go would, each character that a terminal would obey
// or hide, and each byte that is not UTF-8. The rest of the text stays as it is.
func Printable(s string) string {
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if strconv.IsPrint(r) && (r != utf8.RuneError || size > 1) {
			out.WriteString(s[:size])
		} else {
			out.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		}
		s = s[size:]
	}
	return out.String()
}

// LastLine is the end of what a program printed, less the blank space after it.
func LastLine(lines string) string {
	lines = strings.TrimSpace(lines)
	return lines[strings.LastIndexByte(lines, '\n')+1:]
}

// FirstBytes is a writer that keeps the start of what it is given, and drops the rest.
type FirstBytes struct {
	Room int
	Kept []byte
}

func (f *FirstBytes) Write(p []byte) (int, error) {
	f.Kept = append(f.Kept, p[:min(len(p), f.Room-len(f.Kept))]...)
	return len(p), nil
}

// Columns lines up the cells of rows that have tabs between them.
func Columns(rows []string) string {
	var padded, out strings.Builder
	w := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.Join(rows, "\n"))
	w.Flush()
	for line := range strings.Lines(padded.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return out.String()
}
