// Package route is the protocol of ringcat -l --route, and its one client. A
// program writes orders and reads reports, each a line of text:
//
//	ID HOST PORT TEXT    ok ID, or failed ID REASON
//	                     line TEXT
//	                     refused ADDRESS REASON
//	take N, or drop N    call N TEXT, which stands for "line TEXT" under --confirm
//
// Under --questions, a TEXT that begins with "? " wants a reply on its own connection:
//
//	ID HOST PORT ? TEXT  ok ID REPLY, or failed ID REASON
//	reply N TEXT         question N TEXT
//
// The package opens no socket and links no cryptography.
package route

import (
	"errors"
	"fmt"
	"strings"

	"ringcat/internal/common/arg"
	"ringcat/internal/common/text"
)

// An Order asks for one attempt to deliver a line.
type Order struct {
	ID   string // one word, which the report repeats
	Host string
	Port uint16
	Text string // without a line ending
}

func (o Order) String() string { return fmt.Sprintf("%s %s %d %s", o.ID, o.Host, o.Port, o.Text) }

// ParseOrder reads an order. Its error is a Failure, and then the order still has its ID.
func ParseOrder(line string) (Order, error) {
	words := strings.SplitN(line, " ", 4)
	bad := func(why string) (Order, error) { return Order{ID: words[0]}, Failure{BadOrder, why} }
	if len(words) < 4 || words[1] == "" {
		return bad("want ID HOST PORT TEXT")
	}
	if len(words[3]) > text.MaxLine {
		return bad(text.ErrTooLong.Error())
	}
	port, err := arg.Port(words[2])
	if err != nil {
		return bad(err.Error())
	}
	return Order{ID: words[0], Host: words[1], Port: port, Text: words[3]}, nil
}

// An Answer gives a waiting caller its receipt, or resets it.
type Answer struct {
	Call string // the ID of the Call report
	Take bool
}

func (a Answer) String() string {
	if a.Take {
		return "take " + a.Call
	}
	return "drop " + a.Call
}

// ParseAnswer reports false for a line that is no answer, and so may be an order.
func ParseAnswer(line string) (Answer, bool) {
	words := strings.SplitN(strings.TrimSpace(line), " ", 3)
	if len(words) != 2 || words[0] != "take" && words[0] != "drop" {
		return Answer{}, false
	}
	return Answer{Call: words[1], Take: words[0] == "take"}, true
}

// QuestionMark begins the text of a question.
const QuestionMark = "? "

// A Reply is the line that the caller of a Question gets before its receipt.
type Reply struct {
	Question string // the ID of the Question report
	Text     string
}

func (r Reply) String() string { return "reply " + r.Question + " " + r.Text }

// ParseReply reports false for a line that is no reply, and so may be an order.
func ParseReply(line string) (Reply, bool) {
	rest, isReply := strings.CutPrefix(line, "reply ")
	question, reply, _ := strings.Cut(rest, " ")
	return Reply{Question: question, Text: reply}, isReply
}

// A Kind is the first word of a report.
type Kind string

// The kinds of report, each with the fields that it sets.
const (
	Line      Kind = "line"     // Text: a line has arrived, and its caller has the receipt
	Call      Kind = "call"     // ID, Text: a line has arrived, and its caller awaits an Answer
	Question  Kind = "question" // ID, Text: a question has arrived, and its caller awaits a Reply
	Delivered Kind = "ok"       // ID, and as Text the reply to a question
	Failed    Kind = "failed"   // ID, Failure
	Refused   Kind = "refused"  // Address, Failure: a caller was turned away
)

// A Report is one line of what ringcat tells the program.
type Report struct {
	Kind    Kind
	ID      string
	Text    string
	Address string
	Failure Failure
}

func (r Report) String() string {
	switch r.Kind {
	case Line:
		return fmt.Sprintf("%s %s", r.Kind, r.Text)
	case Call, Question:
		return fmt.Sprintf("%s %s %s", r.Kind, r.ID, r.Text)
	case Failed:
		return fmt.Sprintf("%s %s %v", r.Kind, r.ID, r.Failure)
	case Refused:
		return fmt.Sprintf("%s %s %v", r.Kind, r.Address, r.Failure)
	default:
		if r.Text != "" {
			return fmt.Sprintf("%s %s %s", r.Kind, r.ID, r.Text)
		}
		return fmt.Sprintf("%s %s", r.Kind, r.ID)
	}
}

var errNoReport = errors.New("it is not a report of ringcat -l --route")

// ParseReport reads a report.
func ParseReport(line string) (Report, error) {
	word, rest, _ := strings.Cut(line, " ")
	subject, more, _ := strings.Cut(rest, " ")
	switch kind := Kind(word); kind {
	case Line:
		return Report{Kind: kind, Text: rest}, nil
	case Call, Question, Delivered:
		return Report{Kind: kind, ID: subject, Text: more}, nil
	case Failed:
		return Report{Kind: kind, ID: subject, Failure: parseFailure(more)}, nil
	case Refused:
		return Report{Kind: kind, Address: subject, Failure: parseFailure(more)}, nil
	default:
		return Report{}, errNoReport
	}
}
