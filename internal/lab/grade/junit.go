//go:build linux

package grade

import (
	"encoding/xml"
	"io"
)

type junitFile struct {
	XMLName xml.Name     `xml:"testsuites"`
	Suites  []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Folder  string        `xml:"classname,attr"`
	Check   string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Advice  string        `xml:"system-out,omitempty"` // the findings of a check that fails nobody
}

type junitProblem struct {
	Type    Result `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Details string `xml:",chardata"`
}

// writeJUnit writes a test suite for each folder, with a test case for each check.
func writeJUnit(out io.Writer, grades []*Grade, o Outline) error {
	var file junitFile
	for _, g := range grades {
		file.Suites = append(file.Suites, g.junit(o))
	}
	body, err := xml.MarshalIndent(file, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(out, xml.Header+string(body)+"\n")
	return err
}

func (g *Grade) junit(o Outline) junitSuite {
	suite := junitSuite{Name: g.Folder, Tests: len(o.Checks)}
	for _, name := range o.Checks {
		var last finding
		details := ""
		for _, f := range g.findings() {
			if f.Name == name {
				last, details = f, details+f.text()
			}
		}
		c := junitCase{Folder: g.Folder, Check: name}
		switch result := g.resultOf(name); {
		case g.Result == Error:
			c.Error = &junitProblem{Message: g.Error}
			suite.Errors++
		case result == "":
			c.Skipped = &junitProblem{Message: "never exercised"}
			suite.Skipped++
		case last.Level == Required:
			c.Failure = &junitProblem{Type: result, Message: last.Expected, Details: details}
			suite.Failures++
		default:
			c.Advice = details
		}
		suite.Cases = append(suite.Cases, c)
	}
	return suite
}
