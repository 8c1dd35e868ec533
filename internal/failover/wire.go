package failover

import (
	"encoding/json"
	"errors"
	"strings"

	"ringcat/internal/failover/node"
)

// On the wire a line is "failover VERSION JSON".
const (
	wireName     = "failover "
	wireProtocol = wireName + "2 "
	maxWireLine  = 1 << 20
)

var errOtherVersion = errors.New("it is from another version of ringlead")

func encodeLine(line *node.Line) string {
	body, _ := json.Marshal(line) // every field has a form in JSON
	return wireProtocol + string(body)
}

func decodeLine(text string) (*node.Line, error) {
	if !strings.HasPrefix(text, wireName) || len(text) > maxWireLine {
		return nil, errors.New("it is not a line of --failover")
	}
	body, ours := strings.CutPrefix(text, wireProtocol)
	if !ours {
		return nil, errOtherVersion
	}
	line := new(node.Line)
	if json.Unmarshal([]byte(body), line) != nil {
		return nil, errors.New("it is malformed")
	}
	return line, line.Check()
}
