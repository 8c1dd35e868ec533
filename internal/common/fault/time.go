package fault

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
)

// latest keeps the simulator's clock from overflowing on its largest ring.
const latest = 1_000_000 * time.Second

// A Span is a stretch of time, or the range from which a delay is picked.
// A To of 0 is no end.
type Span struct{ From, To time.Duration }

// Covers reports whether the time is in the span, which leaves out its end.
func (s Span) Covers(t time.Duration) bool { return t >= s.From && (s.To == 0 || t < s.To) }

// String is the span as it is typed.
func (s Span) String() string {
	if s.To == 0 {
		return arg.Seconds(s.From).String()
	}
	return arg.Seconds(s.From).String() + "-" + arg.Seconds(s.To).String()
}

// ParseTime reads 2, 0.5 or 500ms. The simulator's unit counts as a second.
func ParseTime(value string) (time.Duration, error) {
	var t arg.Seconds
	err := t.Set(strings.TrimSpace(value))
	if err != nil || time.Duration(t) > latest {
		return 0, fmt.Errorf("want a time from 0 to %s, such as 2, 0.5 or 500ms, not %s", arg.Seconds(latest), text.Excerpt(value))
	}
	return time.Duration(t), nil
}

// ParseDelay reads T or T-T. A single time is both ends of the range.
func ParseDelay(value string) (Span, error) {
	fromText, toText, ranged := strings.Cut(value, "-")
	if !ranged {
		toText = fromText
	}
	from, fromErr := ParseTime(fromText)
	to, toErr := ParseTime(toText)
	err := cmp.Or(fromErr, toErr)
	if err == nil && to < from {
		err = errBackwards
		if arg.Digits(fromText) && !arg.Digits(toText) {
			err = fmt.Errorf("%w\nhint: a bare %s is seconds; give each end its unit, as in 10ms-50ms", err, fromText)
		}
	}
	return Span{from, to}, err
}

var errBackwards = errors.New("the range must end after it begins")

// parseSpan reads FROM[-TO].
func parseSpan(value string) (Span, error) {
	span, err := ParseDelay(value)
	switch {
	case err != nil:
		return Span{}, err
	case !strings.Contains(value, "-"):
		return Span{From: span.From}, nil
	case span.From == span.To:
		return Span{}, errBackwards
	}
	return span, nil
}

// ParseChance reads 0.1 or 10%.
func ParseChance(value string) (float64, error) {
	number, percent := strings.CutSuffix(strings.TrimSpace(value), "%")
	chance, err := strconv.ParseFloat(number, 64)
	if percent {
		chance /= 100
	}
	inRange := chance >= 0 && chance <= 1 // which NaN is not
	if err != nil || !inRange {
		return 0, errors.New("want a chance from 0 to 1, such as 0.1 or 10%")
	}
	return chance, nil
}
