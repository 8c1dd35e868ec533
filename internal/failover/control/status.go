package control

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"ringcat/internal/election/snapshot"
)

// A Role is what a node is to the command.
type Role string

// The roles.
const (
	Coordinator Role = "coordinator"
	Follower    Role = "follower"
	None        Role = "none"
)

// A Status is what ringlead status prints. The first three fields are empty
// unless a majority has just confirmed them.
type Status struct {
	Coordinator string    `json:"coordinator,omitempty"`
	Address     string    `json:"address,omitempty"`
	Term        uint64    `json:"term,omitempty"`
	Role        Role      `json:"role,omitempty"` // of the node that was asked
	PID         int       `json:"pid,omitempty"`  // only from the holder
	Up          []string  `json:"up"`
	Down        []string  `json:"down"`
	LastStatus  *int      `json:"status,omitempty"`
	Ended       time.Time `json:"ended,omitzero"`
}

// Keys are the names of a Status's fields, in order.
var Keys = []string{snapshot.Coordinator, "address", snapshot.Term, "role", "pid", "up", "down", snapshot.Status, snapshot.Ended}

// fields gives those of the keys that have a value.
func (s *Status) fields() (fields snapshot.Snapshot) {
	if s.Coordinator != "" {
		fields.Add(snapshot.Coordinator, s.Coordinator)
		fields.Add("address", s.Address)
		fields.Add(snapshot.Term, strconv.FormatUint(s.Term, 10))
	}
	if s.Role != "" {
		fields.Add("role", string(s.Role))
	}
	if s.PID != 0 {
		fields.Add("pid", strconv.Itoa(s.PID))
	}
	fields.Add("up", strings.Join(s.Up, ","))
	fields.Add("down", strings.Join(s.Down, ","))
	if s.LastStatus != nil {
		fields.Add(snapshot.Status, strconv.Itoa(*s.LastStatus))
		fields.Add(snapshot.Ended, s.Ended.Format(time.RFC3339))
	}
	return fields
}

// Format gives every field, or the value of one key. That is nothing at all if it has none.
func (s *Status) Format(key string, asJSON bool) (string, error) {
	fields := s.fields()
	all, err := fields.Format() // this refuses what a terminal would obey
	switch {
	case err != nil:
		return "", err
	case asJSON:
		return s.formatJSON(key)
	case key == "":
		return all, nil
	case !fields.Has(key):
		return "", nil
	}
	return fields.Get(key) + "\n", nil
}

func (s *Status) formatJSON(key string) (string, error) {
	object, err := json.Marshal(s)
	if err != nil || key == "" {
		return string(object) + "\n", err
	}
	values := map[string]json.RawMessage{key: json.RawMessage("null")}
	err = json.Unmarshal(object, &values)
	return string(values[key]) + "\n", err
}
