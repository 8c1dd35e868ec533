package snapshot

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"ringcat/internal/common/arg"
)

// A Moment is the value of --since. The zero Moment is before every file.
type Moment struct{ time.Time }

// Set implements pflag.Value.
func (m *Moment) Set(value string) error {
	t, ok := parseMoment(strings.TrimSpace(value))
	if !ok {
		return errors.New("want a time ago such as 8h, a date such as 2026-01-31 02:00, or what date +%s prints")
	}
	m.Time = t
	return nil
}

func (m Moment) String() string {
	if m.IsZero() {
		return ""
	}
	return m.Local().Format(time.DateTime)
}

// Type implements pflag.Value.
func (Moment) Type() string { return "time" }

func parseMoment(value string) (time.Time, bool) {
	// A short number is refused. As seconds since 1970 it would let every file pass.
	const epochDigits = 10
	digits := strings.TrimPrefix(value, "@")
	if arg.Digits(digits) {
		seconds, err := strconv.ParseInt(digits, 10, 64)
		return time.Unix(seconds, 0), err == nil && len(digits) == epochDigits
	}
	ago, err := time.ParseDuration(value)
	if err == nil {
		return time.Now().Add(-ago), ago >= 0
	}
	layouts := []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly}
	for _, layout := range layouts {
		t, err := time.ParseInLocation(layout, strings.Replace(value, " ", "T", 1), time.Local)
		if err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
