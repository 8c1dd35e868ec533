// Package report presents simulated runs: as text, JSON Lines, CSV or a plot.
package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"strconv"

	"ringcat/internal/election/sim"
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
	varies bool
}

// Add counts a run.
func (t *Tally) Add(s *sim.Scenario, r *sim.Result) {
	sum := &t.sum
	if sum.Runs++; sum.Runs == 1 {
		sum.Algorithm, sum.Size, sum.Elect, sum.Snapshot = s.Algorithm.Name, len(r.Fates), string(s.Nodes.Elect), s.Mode.Name
		sum.Seed, sum.Kinds, sum.networked = s.Seed, map[string]float64{}, s.Networked()
		sum.Formula, sum.TimeFormula = s.Formulas()
	}
	if elected := r.Coordinators(); len(elected) == 1 {
		id := s.Nodes.IDs[elected[0]]
		t.varies = t.varies || sum.Elected > 0 && *sum.Coordinator != id
		sum.Coordinator, sum.Name = &id, s.Nodes.Name(elected[0])
		sum.Elected++
	}
	sum.Messages += float64(r.Messages)
	sum.Time += float64(r.Time) / float64(sim.Unit)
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

// Row gives the means, and ends the tally.
func (t *Tally) Row(order string) Row {
	row, runs := t.sum, float64(t.sum.Runs)
	if row.Order = order; t.varies {
		row.Coordinator, row.Name = nil, ""
	}
	row.Messages, row.Time, row.Bits, row.Failed = row.Messages/runs, row.Time/runs, row.Bits/runs, row.Failed/runs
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
