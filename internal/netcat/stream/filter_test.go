package stream

import (
	"bytes"
	"regexp"
	"testing"
)

// Each filter must agree with a regular expression, wherever a read ends.

func FuzzTelnet(f *testing.F) {
	f.Add([]byte("\xff\xfd\x18\xff\xfb\x01login: "), uint(2))
	f.Add([]byte("\xff\xff\xfd\x18\xff\xfc\xff\xfb\x01\xff\xfd\xff"), uint(1))
	command := regexp.MustCompile(`(?s)\xff(?:[\xfb-\xfe].|.)`) // matched against bytes as runes
	f.Fuzz(func(t *testing.T, data []byte, cut uint) {
		runes := make([]rune, len(data))
		for i, b := range data {
			runes[i] = rune(b)
		}
		var want []byte
		refusal := map[rune]byte{will: dont, do: wont}
		for _, match := range command.FindAllString(string(runes), -1) {
			r := []rune(match)
			if len(r) == 3 && refusal[r[1]] != 0 {
				want = append(want, iac, refusal[r[1]], byte(r[2]))
			}
		}
		cut %= uint(len(data) + 1)
		var filter telnet
		if got := filter.refuse(filter.refuse(nil, data[:cut]), data[cut:]); !bytes.Equal(got, want) {
			t.Errorf("got % x, want % x", got, want)
		}
	})
}

func FuzzCRLF(f *testing.F) {
	f.Add([]byte("\nbare\nkept\r\n\r\r\n"), uint(11))
	ending := regexp.MustCompile(`\r?\n`)
	f.Fuzz(func(t *testing.T, data []byte, cut uint) {
		cut %= uint(len(data) + 1)
		got := append(toCRLF(data[:cut], false), toCRLF(data[cut:], bytes.HasSuffix(data[:cut], []byte("\r")))...)
		if want := ending.ReplaceAll(data, []byte("\r\n")); !bytes.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
