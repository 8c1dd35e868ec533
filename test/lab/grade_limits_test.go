//go:build linux

package lab

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ringcat/internal/lab/grade"
	"ringcat/test/rig"
)

func TestEndlessScriptIsCutOff(t *testing.T) {
	t.Parallel()
	p := start(t, submitScript(t, "trap '' TERM HUP INT", "sleep 600"), "grade", "--json", "--timeout", "0.5", ".")
	_, seen := failures(gradeOf(t, p), grade.Required)
	wantIn(t, seen, "it had not ended on ukko572, ukko411, ukko586, ukko406 when nothing new had happened for 0.5 s")
}

func TestOversizedFolderFailsAlone(t *testing.T) {
	t.Parallel()
	dir := submitScript(t)
	rig.Write(t, dir, "hole")
	rig.Check(t, os.Truncate(filepath.Join(dir, "hole"), 300<<20))
	p := ringlab(t, dir, 1, "grade", ".", submitScript(t))
	wantIn(t, p.Out(), "more than the limit of 256 MiB", "no host read a line from another")
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	const hostile = `$'=1+1,"\e[2J\r</text><script>x()</script>\u202e\xff'`
	script := submitScript(t, "say="+hostile,
		`echo "$say" | tee "coordinator$(tr -d / <<<"$say")" >/dev/udp/ukko411/9; echo "$say"; echo "$say" >&2; exit 1`)
	dir := openDir(t)
	const folder = "=cmd|\x1b[2J\n"
	rig.Check(t, os.Symlink(script, filepath.Join(dir, folder)))

	outputs := map[string]string{}
	for _, format := range []string{"--report=reports", "--csv", "--json"} {
		outputs[format] = ringlab(t, dir, 1, "grade", format, folder).Out()
	}
	reports, _ := filepath.Glob(filepath.Join(dir, "reports", "*", "first-last.*"))
	for _, report := range reports {
		if filepath.Ext(report) != ".jsonl" {
			outputs[filepath.Ext(report)] = rig.Read(t, "", report)
		}
	}
	for _, name := range []string{"--report=reports", "--csv", "--json", ".txt", ".svg"} {
		wantIn(t, outputs[name], "=1+1")
		if strings.ContainsAny(outputs[name], "\x1b\r\u202e\ufffd") {
			t.Errorf("%s holds a control character or a stray byte: %q", name, outputs[name])
		}
	}

	rows, err := csv.NewReader(strings.NewReader(outputs["--csv"])).ReadAll()
	rig.Check(t, err)
	want(t, "the CSV's first cells", strings.Join(rows[1][:3], " "), `'=cmd|\x1b[2J\n fail pass`)

	picture := xml.NewDecoder(strings.NewReader(outputs[".svg"]))
	for {
		token, err := picture.Token()
		if errors.Is(err, io.EOF) {
			return
		}
		rig.Check(t, err)
		element, isElement := token.(xml.StartElement)
		if isElement && element.Name.Local == "script" {
			t.Error("the picture has a script")
		}
	}
}
