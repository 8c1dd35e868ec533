package route

import "strings"

// A Cause is why a line was not delivered, or why a caller was refused. Its
// value is the fixed words that stand for it in a report.
type Cause string

// The causes that may be gone at the next attempt.
const (
	NotListening  Cause = "connection refused"           // the host is up, and the port is closed
	Reset         Cause = "connection reset by peer"     // the peer took the call, and dropped the line or died
	NoReceipt     Cause = "no receipt"                   // the peer has the line, and may yet act on it
	TimedOut      Cause = "timed out"                    // the peer does not have the whole line
	Unreachable   Cause = "unreachable"                  // the network says so
	NameNotFound  Cause = "name not found"               // the name server says so
	LookUpTooSlow Cause = "the name's look-up timed out" // the name server says nothing
	BadOrder      Cause = "bad order"                    // the detail says what is wrong with it
	SystemError   Cause = "system error"                 // anything else, as the detail says
)

// The refusals. Each says something about the peer, whichever end made the call.
const (
	NoKey     Cause = "no key"     // it lacks the key or the job that this end has
	KeyWanted Cause = "key wanted" // it has a key or a job that this end lacks
	WrongKey  Cause = "wrong key"  // it has another key
	OtherJob  Cause = "other job"  // it has the same key, or neither has one; the detail is its job

	NotAllowed   Cause = "not allowed"   // its --allow or --deny keeps this host out
	Junk         Cause = "junk"          // what it sent is neither a line nor TLS
	BadHandshake Cause = "bad handshake" // its TLS does not fit ours, as the detail says
)

var causes = []Cause{
	NotListening, Reset, NoReceipt, TimedOut, Unreachable, NameNotFound, LookUpTooSlow, BadOrder, SystemError,
	NoKey, KeyWanted, WrongKey, OtherJob, NotAllowed, Junk, BadHandshake,
}

// IsRefusal reports whether the peer was reached and the two ends will not
// talk, so that trying again would not help.
func (c Cause) IsRefusal() bool { return c.IsMismatch() || c == Junk || c == BadHandshake }

// IsMismatch reports whether the peer is a netcat whose options do not fit
// ours. Whoever started one of the two ends has something to correct.
func (c Cause) IsMismatch() bool {
	return c == NoKey || c == KeyWanted || c == WrongKey || c == OtherJob || c == NotAllowed
}

// A Failure is a cause, and for some causes a detail. The detail may come from
// the peer, so it must be made printable before it is shown.
type Failure struct {
	Cause  Cause
	Detail string
}

// Error gives the failure as a report spells it.
func (f Failure) Error() string {
	if f.Detail == "" {
		return string(f.Cause)
	}
	return string(f.Cause) + f.Cause.separator() + f.Detail
}

func (c Cause) separator() string {
	if c == OtherJob {
		return " "
	}
	return ": "
}

// parseFailure takes words that it does not know for the detail of a SystemError.
func parseFailure(reason string) Failure {
	for _, cause := range causes {
		if reason == string(cause) {
			return Failure{Cause: cause}
		}
		if detail, found := strings.CutPrefix(reason, string(cause)+cause.separator()); found {
			return Failure{cause, detail}
		}
	}
	return Failure{SystemError, reason}
}
