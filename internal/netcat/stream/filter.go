package stream

// toCRLF returns p with a CR before each LF that lacks one. afterCR says that
// the byte before p was a CR.
func toCRLF(p []byte, afterCR bool) []byte {
	out := make([]byte, 0, len(p)+len(p)/8+1)
	for _, b := range p {
		if b == '\n' && !afterCR {
			out = append(out, '\r')
		}
		out = append(out, b)
		afterCR = b == '\r'
	}
	return out
}

// The commands of RFC 854 that negotiate an option.
const (
	will = 251 + iota
	wont
	do
	dont
	iac
)

// telnet follows a peer's commands, however they are split over reads.
type telnet struct {
	after byte // iac, the verb that awaits its option, or 0 within data
}

// refuse appends to answers a refusal of each option that p offers or asks for.
func (t *telnet) refuse(answers, p []byte) []byte {
	for _, b := range p {
		after := t.after
		t.after = 0
		switch {
		case after == 0 && b == iac, after == iac && will <= b && b <= dont:
			t.after = b
		case after == will:
			answers = append(answers, iac, dont, b)
		case after == do:
			answers = append(answers, iac, wont, b)
		}
	}
	return answers
}
