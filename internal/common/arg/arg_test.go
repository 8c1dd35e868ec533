package arg

import (
	"math"
	"strings"
	"testing"
	"time"
)

func TestPortIsDecimal(t *testing.T) {
	for s, want := range map[string]uint16{"1": 1, "010": 10, "08080": 8080, "65535": 65535} {
		if got, err := Port(s); got != want || err != nil {
			t.Errorf("Port(%q) = %d, %v; want %d", s, got, err, want)
		}
	}
}

func TestPortNamesTheFault(t *testing.T) {
	for want, values := range map[string][]string{
		"out of range":         {"0", "00", "65536", "4294967376", strings.Repeat("9", 1000)},
		"not a decimal number": {"", "0x50", "-1", "+80", "8 0", "8_0", "1a1", "http", "８０", "\x1b[2J"},
	} {
		for _, s := range values {
			_, err := Port(s)
			if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 100 || strings.Contains(err.Error(), "\x1b") {
				t.Errorf("Port(%.20q): %v; want a short, printable %q", s, err, want)
			}
		}
	}
}

func TestSeconds(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"0": 0, "2": 2 * time.Second, "010": 10 * time.Second, "2.": 2 * time.Second,
		"0.5": time.Second / 2, ".5": time.Second / 2, "500ms": time.Second / 2, "1m30s": 90 * time.Second,
	} {
		var s Seconds
		if err := s.Set(value); err != nil || time.Duration(s) != want {
			t.Errorf("Set(%q) gives %v, %v; want %v", value, time.Duration(s), err, want)
		}
	}
	for _, value := range []string{"", ".", "-1", "-1s", "1.2.3", "1,5", "1e3", "0x10", "inf", "NaN", "2 s", "99999999999"} {
		s := Seconds(7)
		if err := s.Set(value); err == nil || s != 7 {
			t.Errorf("Set(%q) gives %d, %v; want an error and no change", value, s, err)
		}
	}
}

func TestSecondsReadBack(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "0", 1: "0.000000001", 300 * time.Second: "300", 1100 * time.Millisecond: "1.1",
		1118 * time.Millisecond: "1.118", math.MaxInt64: "9223372036.854775807",
	} {
		var back Seconds
		got := Seconds(d).String()
		if err := back.Set(got); got != want || err != nil || back != Seconds(d) {
			t.Errorf("%v is written %q and read as %d, %v; want %q", d, got, back, err, want)
		}
	}
}
