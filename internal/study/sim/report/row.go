// Package report presents simulated runs: as text, JSON Lines, CSV or a plot.
package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"strconv"

	"ringcat/internal/cluster"
	"ringcat/internal/study/sim"
)

// A Row is the runs of one algorithm at one size. Its counts are means.
type Row struct {
	Algorithm string `json:"algorithm"`
	Size      int    `json:"size"`
	Order     string `json:"order"`
	Elect     string `json:"elect"`
	Snapshot  string `json:"snapshot"`
	Seed      uint64 `json:"seed"` // of the first run
	Runs      int    `json:"runs"`
	Elected   int    `json:"elected"` // runs with exactly one coordinator

	Coordinator *uint64            `json:"coordinator"` // if those runs agree
	Name        string             `json:"name,omitempty"`
	Messages    float64            `json:"messages"`
	Time        float64            `json:"time"`
	Bits        float64            `json:"bits"`
	Failed      float64            `json:"failed"`
	Kinds       map[string]float64 `json:"kinds"`
	Candidates  []float64          `json:"candidates,omitempty"`
	Formula     sim.Formula        `json:"formula,omitzero"`
	TimeFormula sim.Formula        `json:"time_formula,omitzero"`

	networked bool
}

// A Tally adds up the runs of a Row.
type Tally struct {
	sum    Row
	varies bool // the runs did not all elect the same coordinator
}

// Add counts a run.
func (t *Tally) Add(s *sim.Scenario, r *sim.Result) {
	if t.sum.Runs == 0 {
		t.sum = emptyRow(s)
	}
	sum := &t.sum
	sum.Runs++
	if elected := r.Coordinators(); len(elected) == 1 {
		t.addCoordinator(s.Nodes, elected[0])
	}
	sum.Messages += float64(r.Messages)
	sum.Time += sim.Units(r.Time)
	sum.Bits += float64(r.Bits)
	sum.Failed += float64(r.Failed)
	for _, count := range r.Kinds {
		sum.Kinds[count.Kind.Word] += float64(count.Messages)
	}
	for stage, left := range r.Left() {
		if stage == len(sum.Candidates) {
			sum.Candidates = append(sum.Candidates, 0)
		}
		sum.Candidates[stage] += float64(left)
	}
}

func emptyRow(s *sim.Scenario) Row {
	messages, time := s.Formulas()
	return Row{
		Algorithm:   s.Algorithm.Name,
		Size:        len(s.Nodes.IDs),
		Elect:       string(s.Nodes.Elect),
		Snapshot:    s.Mode.Name,
		Seed:        s.Seed,
		Kinds:       map[string]float64{},
		Formula:     messages,
		TimeFormula: time,
		networked:   s.Networked(),
	}
}

func (t *Tally) addCoordinator(nodes *sim.Nodes, coordinator cluster.ID) {
	id := nodes.IDs[coordinator]
	if t.sum.Elected > 0 && *t.sum.Coordinator != id {
		t.varies = true
	}
	t.sum.Coordinator = &id
	t.sum.Name = nodes.Name(coordinator)
	t.sum.Elected++
}

// Row gives the means, and ends the tally.
func (t *Tally) Row(order string) Row {
	row := t.sum
	row.Order = order
	if t.varies {
		row.Coordinator = nil
		row.Name = ""
	}
	runs := float64(row.Runs)
	row.Messages /= runs
	row.Time /= runs
	row.Bits /= runs
	row.Failed /= runs
	for word := range row.Kinds {
		row.Kinds[word] /= runs
	}
	for stage := range row.Candidates {
		row.Candidates[stage] /= runs
	}
	return row
}

// JSON is an object for each row, on a line of its own.
func JSON(rows []Row) string {
	var out bytes.Buffer
	for _, row := range rows {
		_ = json.NewEncoder(&out).Encode(row) // a Row has nothing that JSON lacks
	}
	return out.String()
}

// CSV is a header and a record for each row.
func CSV(rows []Row) string {
	plain := func(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
	records := [][]string{{"algorithm", "size", "order", "runs", "elected", "coordinator", "messages", "time", "bits", "failed", "relation", "formula", "value"}}
	for _, r := range rows {
		coordinator, value := "", ""
		if r.Coordinator != nil {
			coordinator = strconv.FormatUint(*r.Coordinator, 10)
		}
		if r.Formula.Relation != "" {
			value = plain(r.Formula.Value)
		}
		records = append(records, []string{
			r.Algorithm, strconv.Itoa(r.Size), r.Order, strconv.Itoa(r.Runs), strconv.Itoa(r.Elected), coordinator,
			plain(r.Messages), plain(r.Time), plain(r.Bits), plain(r.Failed), string(r.Formula.Relation), r.Formula.Text, value,
		})
	}
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll(records) // a buffer takes everything
	return out.String()
}
