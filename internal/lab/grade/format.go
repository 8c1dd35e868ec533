//go:build linux

package grade

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"ringcat/internal/common/text"
)

// A finding is the first failure of a check, and all the scenarios where it failed.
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
		i := slices.IndexFunc(findings, func(f finding) bool { return f.Name == check.Name })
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
	if len(f.scenarios) > 0 {
		title += ", in " + strings.Join(f.scenarios, ", ")
	}
	return title
}

func verdict(passed bool) string {
	if passed {
		return "pass"
	}
	return "fail"
}

// Text is the verdict and each finding, for a terminal.
func (g *Grade) Text() string {
	lines := fmt.Sprintf("%s: %s\n", text.Printable(g.Folder), verdict(g.Passed))
	for _, f := range g.findings() {
		lines += fmt.Sprintf("  %s\n    expected: %s\n    seen:     %s\n", f.title(), f.Expected, f.Seen)
	}
	return lines
}

// JSON is one line, with every check.
func (g *Grade) JSON() string {
	printable := *g
	printable.Folder = text.Printable(g.Folder)
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(printable) // strings and booleans always encode
	return line.String()
}

func checkNames() []string {
	var names []string
	for _, rule := range slices.Concat(requirements, recommendations) {
		names = append(names, rule.name)
	}
	_, beyond := scenarioNames()
	return slices.Concat(names, beyond, []string{firstTry})
}

// CSVHeader names the columns of CSV.
func CSVHeader() string {
	return csvRow(slices.Concat([]string{"folder", "result"}, checkNames(), []string{"findings"}))
}

// CSV is one row. A check that was not tried has an empty cell.
func (g *Grade) CSV() string {
	cells := []string{text.Printable(g.Folder), verdict(g.Passed)}
	for _, name := range checkNames() {
		tried := slices.ContainsFunc(g.Checks, func(c Check) bool { return c.Name == name })
		failed := slices.ContainsFunc(g.Checks, func(c Check) bool { return c.Name == name && !c.Passed })
		cell := ""
		if tried {
			cell = verdict(!failed)
		}
		cells = append(cells, cell)
	}
	var findings []string
	for _, f := range g.findings() {
		findings = append(findings, fmt.Sprintf("%s. Expected: %s. Seen: %s.", f.title(), f.Expected, f.Seen))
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
