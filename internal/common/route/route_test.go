package route

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"
)

// Scripts read these lines, so their spelling is fixed.
func TestReportsAreSpelledAsTheManualSays(t *testing.T) {
	for line, want := range map[string]Report{
		"line ok 7":                             {Kind: Line, Text: "ok 7"},
		"call 3  two  spaces":                   {Kind: Call, ID: "3", Text: " two  spaces"},
		"ok a":                                  {Kind: Delivered, ID: "a"},
		"failed a no receipt":                   {Kind: Failed, ID: "a", Failure: Failure{Cause: NoReceipt}},
		"failed a unreachable: host is down":    {Kind: Failed, ID: "a", Failure: Failure{Unreachable, "host is down"}},
		"refused ::1 no key":                    {Kind: Refused, Address: "::1", Failure: Failure{Cause: NoKey}},
		"refused ::1 wrong key":                 {Kind: Refused, Address: "::1", Failure: Failure{Cause: WrongKey}},
		"refused ::1 other job":                 {Kind: Refused, Address: "::1", Failure: Failure{Cause: OtherJob}},
		"refused ::1 other job no key: nodes=3": {Kind: Refused, Address: "::1", Failure: Failure{OtherJob, "no key: nodes=3"}},
	} {
		if got, err := ParseReport(line); got != want || err != nil {
			t.Errorf("%q reads as %#v, %v", line, got, err)
		}
		if got := want.String(); got != line {
			t.Errorf("%q is written as %q", line, got)
		}
	}
}

func TestEveryCauseSurvivesAnyDetail(t *testing.T) {
	for _, cause := range causes {
		for _, detail := range []string{"", "wrong key", " a: b "} {
			want := Failure{cause, detail}
			if got := parseFailure(want.Error()); got != want {
				t.Errorf("%#v reads back as %#v", want, got)
			}
		}
	}
	if got := parseFailure("no keyboard"); got != (Failure{SystemError, "no keyboard"}) {
		t.Errorf("unknown words read as %#v", got)
	}
}

func TestEachOrderGetsItsOwnReportOnce(t *testing.T) {
	reports := "failed 2 timed out\nok 1\nok 1\nhello\n"
	reportsOut, reportsIn := io.Pipe()
	ordersOut, ordersIn := io.Pipe()
	client := NewClient[string](reportsOut, ordersIn)
	client.Send("first", "a", 1, "x y")
	client.Send("second", "b", 2, "")
	client.Answer("9", false)
	go func() {
		fmt.Fprint(reportsIn, reports)
		reportsIn.Close()
	}()
	var got []string
	for event := range client.Events {
		got = append(got, fmt.Sprintf("%s/%s/%s/%s", event.Kind, event.Tag, event.Failure.Cause, event.Text))
	}
	if want := "failed/second/timed out/ ok/first// ignored///ok 1 ignored///hello"; strings.Join(got, " ") != want {
		t.Errorf("got the events %q, want %q", got, want)
	}

	go client.Close(time.Minute)
	orders, _ := io.ReadAll(ordersOut)
	if want := "1 a 1 x y\n2 b 2 \ndrop 9\n"; string(orders) != want {
		t.Errorf("got the orders %q, want %q", orders, want)
	}
}

func TestAStoppedRingcatHoldsNothingUp(t *testing.T) {
	const many = 10000
	ordersOut, ordersIn := io.Pipe()
	client := NewClient[int](strings.NewReader(""), ordersIn)
	for i := range many {
		client.Send(i, "host", 1, "line")
	}
	client.Close(time.Millisecond)
	count := 0
	for orders := bufio.NewScanner(ordersOut); orders.Scan(); {
		count++
	}
	if count != many {
		t.Errorf("%d of %d orders were written", count, many)
	}
}

func TestAnOrderThatCannotBeWrittenIsReported(t *testing.T) {
	ordersOut, ordersIn := io.Pipe()
	ordersOut.Close()
	client := NewClient[int](strings.NewReader(""), ordersIn)
	client.Send(0, "host", 1, "line")
	if err := <-client.Broken; err != io.ErrClosedPipe {
		t.Errorf("got %v", err)
	}
}
