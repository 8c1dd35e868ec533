//go:build linux

package grade

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A finding is a check's first result that is no pass, and all the scenarios that had the same.
type finding struct {
	Check
	scenarios []string
}

func (g *Grade) findings() []finding {
	var findings []finding
	for _, check := range g.Checks {
		if check.Passed {
			continue
		}
		i := slices.IndexFunc(findings, func(f finding) bool { return f.Name == check.Name && f.Result == check.Result })
		if i < 0 {
			i = len(findings)
			findings = append(findings, finding{Check: check})
		}
		if check.Level == Required && check.Scenario != "" {
			findings[i].scenarios = append(findings[i].scenarios, check.Scenario)
		}
	}
	return findings
}

func (f finding) title() string {
	title := fmt.Sprintf("%s: %s", f.Level, f.Name)
	if f.Result == Review {
		title = "review: " + f.Name
	}
	if len(f.scenarios) > 0 {
		title += ", in " + strings.Join(f.scenarios, ", ")
	}
	return title
}

func (f finding) text() string {
	return fmt.Sprintf("  %s\n    expected: %s\n    seen:     %s\n    replay:   %s\n", f.title(), f.Expected, f.Seen, f.Replay)
}

// text is the verdict and each finding, for a terminal.
func (g *Grade) text() string {
	lines := fmt.Sprintf("%s: %s\n", g.Folder, g.Result)
	if g.Score != nil {
		lines += fmt.Sprintf("  points: %g of %g\n", g.Points, g.Possible)
	}
	for _, f := range g.findings() {
		lines += f.text()
	}
	return lines
}

// json is one line, with every check.
func (g *Grade) json() string {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(g) // a Grade holds nothing that cannot be encoded
	return line.String()
}

// OwnColumns are the columns of the CSV that are no check's.
var OwnColumns = []string{"folder", "result", "points", "findings"}

func (o Outline) csvHeader() string {
	cells := []string{"folder", "result"}
	if o.HasPoints {
		cells = append(cells, "points")
	}
	return csvRow(slices.Concat(cells, o.Checks, []string{"findings"}))
}

// csv is one row. A check that was never exercised has an empty cell.
func (g *Grade) csv(o Outline) string {
	cells := []string{g.Folder, string(g.Result)}
	switch {
	case g.Score != nil:
		cells = append(cells, fmt.Sprint(g.Points))
	case o.HasPoints:
		cells = append(cells, "")
	}
	for _, name := range o.Checks {
		cells = append(cells, string(g.resultOf(name)))
	}
	var findings []string
	if g.Error != "" {
		findings = append(findings, g.Error)
	}
	for _, f := range g.findings() {
		expected := strings.TrimSuffix(f.Expected, ".")
		findings = append(findings, fmt.Sprintf("%s. Expected: %s. Seen: %s. Replay: `%s`.", f.title(), expected, f.Seen, f.Replay))
	}
	return csvRow(append(cells, strings.Join(findings, " ")))
}

// csvRow puts an apostrophe before a cell that a spreadsheet would take for a formula.
func csvRow(cells []string) string {
	for i, cell := range cells {
		if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
			cells[i] = "'" + cell
		}
	}
	var row strings.Builder
	_ = csv.NewWriter(&row).WriteAll([][]string{cells}) // a Builder takes every write
	return row.String()
}
