package trace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"ringcat/internal/common/text"
)

// Read adds a trace, or several that cat has joined. The name of the file is
// only used in errors and notes.
func (r *Run) Read(file string, in io.Reader) error {
	p := parser{run: r, file: text.Printable(file)}
	err := text.Lines(p.file, in, p.line)
	if errors.Is(err, errTorn) {
		return fmt.Errorf("%s:%d: %w", p.file, p.torn, errTorn)
	}
	p.endTrace()
	return err
}

var errTorn = errors.New("not a whole line of JSON")

// A parser reads one file into a run.
type parser struct {
	run     *Run
	file    string
	number  int     // of the line being read
	current *source // nil before the first header
	// torn is the number of a line that is not whole JSON, or 0. A crash leaves
	// such a line at the end of a trace. Anywhere else it is an error.
	torn int
}

func (p *parser) line(line string) error {
	p.number++
	p.run.bytes += len(line) + 1
	if p.run.bytes > MaxBytes {
		return errors.New("more than the limit of 256 MiB of traces")
	}
	line = strings.Trim(line, " \t\ufeff")
	if line == "" {
		return nil
	}
	// After a torn line, cat leaves the next header in the middle of it.
	header := strings.LastIndex(line, `{"version":`)
	if header <= 0 || json.Valid([]byte(line)) {
		return p.record(line)
	}
	err := p.record(line[:header])
	if err != nil {
		return err
	}
	return p.record(line[header:])
}

// record reads a header or an event.
func (p *parser) record(line string) error {
	var record struct {
		Header
		Event
	}
	err := json.Unmarshal([]byte(line), &record)
	var syntax *json.SyntaxError
	meantAsJSON := p.current != nil || line[0] == '{'
	switch {
	// The version comes first, since a later format may give its fields other types.
	case record.Version > Version:
		return fmt.Errorf("the trace is of version %d, and this ringctl reads up to %d: use a newer one", record.Version, Version)
	case record.Version != 0 && err != nil:
		return typeError(err)
	case record.Version != 0:
		p.endTrace()
		p.current = &source{file: p.file}
		return p.run.addHeader(p.current, record.Header)
	case p.torn > 0:
		return errTorn
	case meantAsJSON && errors.As(err, &syntax):
		p.torn = p.number
		return nil
	case meantAsJSON && err != nil:
		return typeError(err)
	case p.current == nil:
		return errors.New(`not a trace: it must begin with a line such as {"version":1,...}`)
	}
	return p.run.addEvent(p.current, record.Event)
}

// endTrace notes a torn last line, if there was one.
func (p *parser) endTrace() {
	if p.torn > 0 {
		p.run.Notes = append(p.run.Notes, fmt.Sprintf("%s:%d: the last line is torn, and is left out", p.file, p.torn))
	}
	p.torn = 0
}

// typeError words an error of the JSON decoder in the terms of the format.
func typeError(err error) error {
	var wrong *json.UnmarshalTypeError
	if !errors.As(err, &wrong) || wrong.Field == "" {
		return errors.New("not a JSON object")
	}
	field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
	return fmt.Errorf("%q has the wrong type", field)
}
