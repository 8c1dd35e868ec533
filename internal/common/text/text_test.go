package text

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

// FuzzReadLine compares ReadLine, through the smallest buffer, with strings.Lines.
func FuzzReadLine(f *testing.F) {
	long := strings.Repeat("x", 40)
	for _, s := range []string{"", "\n", "a", "a\n\nb\r\n", "\x00\xff\n", long[:16] + "\n" + long[:32], long + "\n" + long + "x\n"} {
		f.Add(s, uint8(40))
		f.Add(s, uint8(1))
	}
	f.Fuzz(func(t *testing.T, input string, limit uint8) {
		r := bufio.NewReaderSize(iotest.OneByteReader(strings.NewReader(input)), 16)
		for want := range strings.Lines(input) {
			want = strings.TrimSuffix(want, "\n")
			got, err := ReadLine(r, int(limit), nil)
			if len(want) > int(limit) {
				if err != ErrTooLong {
					t.Fatalf("%q past the limit %d gave %q, %v", want, limit, got, err)
				}
				return
			} else if got != want || err != nil {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
		if got, err := ReadLine(r, int(limit), nil); err != io.EOF {
			t.Fatalf("after the last line: %q, %v", got, err)
		}
	})
}

type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	clear(p)
	return len(p), nil
}

func TestReadLineGivesUpAtTheLimit(t *testing.T) {
	var source endless
	told := 0
	_, err := ReadLine(bufio.NewReader(&source), MaxLine, func(size int) { told = size })
	if err != ErrTooLong || source.read > MaxLine+4096 || told < MaxLine {
		t.Errorf("got %v after %d bytes, and was told of %d", err, source.read, told)
	}
}

func TestReadLineDropsALineThatAnErrorCut(t *testing.T) {
	r := io.MultiReader(strings.NewReader("E [a"), iotest.ErrReader(io.ErrClosedPipe))
	if line, err := ReadLine(bufio.NewReader(r), MaxLine, nil); line != "" || err != io.ErrClosedPipe {
		t.Errorf("got %q, %v", line, err)
	}
}

func TestStreamSkipsOnlyTheLongLine(t *testing.T) {
	const skipped = -1
	for _, size := range []int{MaxLine + 1025, MaxLine + 64<<10, 2 * MaxLine} {
		long := strings.Repeat("x", size)
		var got []int
		err := Stream(strings.NewReader("a\n"+long+"\nbb\n"+long[:MaxLine]+"\n"+long), func(line string, err error) {
			if got = append(got, len(line)); err == ErrTooLong {
				got[len(got)-1] = skipped
			}
		})
		if want := []int{1, skipped, 2, MaxLine, skipped}; err != nil || !slices.Equal(got, want) {
			t.Errorf("size %d: lengths %v, %v; want %v", size, got, err, want)
		}
	}
}

func TestWordsAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		s, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String("a b\r\nc\r\nbad\r\n")
		return s
	}
	bad := errors.New("bad")
	for name, file := range map[string]string{
		"clean":           "a b\nc\nbad\n",
		"BOM":             "\ufeffa b\nc\nbad\n",
		"CRLF":            "a b\r\nc\r\nbad\r\n",
		"doubled CR":      "a b\r\r\nc\r\r\nbad\r\r\n",
		"CR":              "a b\rc\rbad\r",
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"no last newline": "a b\nc\nbad",
		"padding":         "\t a \u00a0 b \n c\t\nbad\n",
		"comments":        "a b # x\nc#y\nbad\n",
		"capitals":        "A B\nC\nBad\n",
	} {
		var got []string
		err := Words("f", strings.NewReader(file), func(words []string) error {
			if words[0] == "bad" {
				return bad
			}
			got = append(got, strings.Join(words, "+"))
			return nil
		})
		if !slices.Equal(got, []string{"a+b", "c"}) || !errors.Is(err, bad) || err.Error() != "f:3: bad" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestWordsCountsTheLinesItSkips(t *testing.T) {
	err := Words("f", io.MultiReader(strings.NewReader("\n# note\r\n \n"), &endless{}), nil)
	if !errors.Is(err, ErrTooLong) || !strings.HasPrefix(err.Error(), "f:4: ") {
		t.Errorf("got %v", err)
	}
}

func TestExcerpt(t *testing.T) {
	for s, want := range map[string]string{
		"ukko":                  `"ukko"`,
		"\x1b[2J\n\u202e\xff":   `"\x1b[2J\n\u202e\xff"`,
		strings.Repeat("x", 81): `"` + strings.Repeat("x", 80) + `"...`,
	} {
		if got := Excerpt(s); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestIsHostName(t *testing.T) {
	for want, names := range map[bool][]string{
		true:  {"a", "7", "Ukko2-10", "my_host", "a.example", "a.example.", "1.a"},
		false: {"", ".", ".a", "a..b", "a..", "-a", "a.-b", "1.2.3", "1.2.3.256", "a b", "a,b", "a]", "a/b", "$(a)", "a:1", "ä", "a\n"},
	} {
		for _, name := range names {
			if IsHostName(name) != want {
				t.Errorf("IsHostName(%q) is not %v", name, want)
			}
		}
	}
}

func TestPrintable(t *testing.T) {
	const hostile, want = "é \"a\\b\"\x1b[2J\r\xff\u202e", `é "a\b"\x1b[2J\r\xff\u202e`
	if got := Printable(hostile); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
