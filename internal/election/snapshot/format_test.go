package snapshot

import (
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// sourced is what a real sh makes of a file's keys. Whatever it ran would show too.
func sourced(content string, s Snapshot) (got, want string) {
	script := content + "\n"
	for _, f := range s {
		script += `printf '%s\n' "$` + f.Key + "\"\n"
		want += f.Value + "\n"
	}
	sh := exec.Command("sh")
	sh.Stdin = strings.NewReader(script)
	out, _ := sh.CombinedOutput()
	return string(out), want
}

// wantRoundTrip wants both Read and sh to get back what Format wrote.
func wantRoundTrip(t *testing.T, s Snapshot) {
	content, err := s.Format()
	if err != nil {
		return
	}
	read, err := Read("f", strings.NewReader(content))
	if err != nil || !reflect.DeepEqual(read, s) {
		t.Fatalf("%q reads back as %q, %v", content, read, err)
	}
	got, want := sourced(content, s)
	if got != want {
		t.Fatalf("sh reads %q as %q, want %q", content, got, want)
	}
}

func TestShAndReadAgreeWithFormat(t *testing.T) {
	pieces := rapid.SampledFrom([]string{`\`, `"`, "'", "$", "`", "$(echo ran)", "#", " ", "\t", "~", ";", "=", ":", "!", "*", "n", "ä", "\u00a0"})
	value := rapid.Map(rapid.SliceOf(pieces), func(p []string) string { return strings.Join(p, "") })
	for seed := range 200 {
		s := Snapshot{{"a", value.Example(seed)}, {"time", value.Example(seed + 200)}}
		if _, err := s.Format(); err != nil {
			t.Fatal(err)
		}
		wantRoundTrip(t, s)
	}
}

func FuzzFormat(f *testing.F) {
	f.Add("key", "a \"b\" $c `d` \\")
	f.Fuzz(func(t *testing.T, key, value string) { wantRoundTrip(t, Snapshot{{key, value}}) })
}

func FuzzRead(f *testing.F) {
	f.Add("a='$x'\"y\\$\"\\ z # note\n  b=#c\n")
	f.Fuzz(func(t *testing.T, content string) {
		s, err := Read("f", strings.NewReader(content))
		// Read forgives an editor's byte order mark and CR, which sh does not.
		if err != nil || !utf8.ValidString(content) || strings.ContainsAny(content, "\r\ufeff\ufffd") {
			return
		}
		got, want := sourced(content, s)
		if got != want {
			t.Fatalf("sh reads %q as %q, and Read as %q", content, got, want)
		}
	})
}

func TestReadRefuses(t *testing.T) {
	for content, why := range map[string]string{
		"":                 "empty",
		"a=1\nb=$(id)":     "f:2: sh would not take the $",
		"a=1\rb=x;y":       "f:2: sh would not take the ;",
		`a="x\ny"`:         "write a backslash",
		`a="x`:             "quote is not closed",
		"a = 1":            "want KEY=",
		"export a=1":       "is not a key",
		"a=1\na=2":         "given twice",
		"RANDOM='a[$(x)]'": "shell's own",
		"a=\x1b[2J":        "control character",
		"a=\xe4":           "not UTF-8",
	} {
		_, err := Read("f", strings.NewReader(content))
		if err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%q: got %v, want %q", content, err, why)
		}
	}
}

// These files stand for what users have stored. They must always open whole.
func TestStoredSnapshotsOpen(t *testing.T) {
	for _, name := range []string{"ring", "chandy-lamport"} {
		stored, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		for _, content := range []string{string(stored), "\ufeff# mine\r\n\r\n" + strings.ReplaceAll(string(stored), "\n", " \r\n")} {
			s, err := Read(name, strings.NewReader(content))
			again, _ := s.Format()
			if err != nil || again != string(stored) {
				t.Errorf("%q opens as %q, %v", content, again, err)
			}
		}
	}
}
