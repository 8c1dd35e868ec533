package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ringcat/internal/cluster"
	"ringcat/internal/common/text"
	"ringcat/internal/study/sim"
)

// Table sets rows side by side. Runs with faults have no formula, and show how they fared instead.
func Table(rows []Row) string {
	heading := "algorithm\tn\tcoordinator\tmessages\tbits\ttime\t"
	if rows[0].networked {
		heading += "failed\telected"
	} else {
		heading += "formula"
	}
	lines := []string{heading}
	for _, r := range rows {
		cells := []string{r.Algorithm, strconv.Itoa(r.Size), coordinatorCell(r), number(r.Messages), number(r.Bits), number(r.Time)}
		if r.networked {
			cells = append(cells, number(r.Failed), fmt.Sprintf("%d of %d", r.Elected, r.Runs))
		} else {
			cells = append(cells, formula(r.Formula))
		}
		lines = append(lines, strings.Join(cells, "\t"))
	}
	return text.Columns(lines)
}

func coordinatorCell(r Row) string {
	switch {
	case r.Elected == 0:
		return "-"
	case r.Name == "":
		return "varies"
	default:
		return r.Name
	}
}

// Run tells all about one run, whose row is given.
func Run(row Row, s *sim.Scenario, r *sim.Result) string {
	lines := []string{
		"algorithm\t" + row.Algorithm,
		fmt.Sprintf("ring\tn = %d, %s order%s", row.Size, row.Order, shortRing(s.Nodes)),
		"coordinator\t" + names(s.Nodes, r.Coordinators()),
	}
	lines = append(lines, "messages\t"+number(row.Messages)+"\t"+formula(row.Formula))
	for _, count := range r.Kinds {
		lines = append(lines, fmt.Sprintf("  %s\t%d\t", count.Kind.Word, count.Messages))
	}
	if row.networked {
		lines = append(lines, "failed\t"+number(row.Failed)+"\tattempts without a receipt")
	}
	lines = append(lines, "bits\t"+number(row.Bits)+"\t")
	lines = append(lines, "time\t"+number(row.Time)+"\t"+formula(row.TimeFormula))
	if left := r.Left(); left != nil {
		lines = append(lines, "candidates\t"+strings.Trim(fmt.Sprint(left), "[]")+" left after each stage")
	}
	return text.Columns(slices.Concat(lines, fates(s, r), restarts(s, r), reasons(s, r)))
}

var endLabels = []struct {
	end   sim.End
	label string
}{{sim.Waiting, "stuck"}, {sim.GaveUp, "gave up"}, {sim.Crashed, "crashed"}, {sim.Hung, "hung"}, {sim.Absent, "absent"}}

// fates lists the nodes by how they ended, unless all simply finished.
func fates(s *sim.Scenario, r *sim.Result) (lines []string) {
	env := s.Env()
	list := func(label string, test func(sim.Fate) bool) {
		ids := env.Where(func(id cluster.ID) bool { return test(r.Fates[id]) })
		if len(ids) > 0 {
			lines = append(lines, label+"\t"+names(s.Nodes, ids))
		}
	}
	elected := r.Coordinators()
	for _, id := range elected {
		chose := func(f sim.Fate) bool { return f.Coordinator == id }
		if len(elected) > 1 {
			list("chose "+s.Nodes.Name(id), chose)
		} else if s.Networked() {
			list("decided", chose)
		}
	}
	for _, e := range endLabels {
		list(e.label, func(f sim.Fate) bool { return f.End == e.end })
	}
	return lines
}

// restarts tells of each restart that was asked for, since some may not take place.
func restarts(s *sim.Scenario, r *sim.Result) (lines []string) {
	when := func(m sim.Moment) string { return s.Nodes.Name(m.Node) + " at " + sim.FormatTime(m.At) }
	for _, restart := range r.Restarted {
		lines = append(lines, "restarted\t"+when(restart))
	}
	for _, skipped := range r.Skipped {
		lines = append(lines, "no restart\t"+when(skipped.Moment)+": "+skipped.Reason)
	}
	return lines
}

func reasons(s *sim.Scenario, r *sim.Result) (lines []string) {
	if len(r.Reasons) == 0 {
		return nil // the names of a large ring take long to make
	}
	all := s.Nodes.Names()
	for _, reason := range r.Reasons {
		lines = append(lines, "why\t"+all.Name(reason.Node)+": "+reason.Text(all))
	}
	return lines
}

const mostNames = 16

func shortRing(r *sim.Nodes) string {
	if len(r.IDs) > mostNames {
		return ""
	}
	return ": " + strings.Trim(fmt.Sprint(r.IDs), "[]")
}

func names(r *sim.Nodes, ids []cluster.ID) string {
	if len(ids) == 0 {
		return "none"
	}
	var words []string
	for _, id := range ids[:min(len(ids), mostNames)] {
		words = append(words, r.Name(id))
	}
	if len(ids) > mostNames {
		words = append(words, fmt.Sprintf("and %d more", len(ids)-mostNames))
	}
	return strings.Join(words, " ")
}

func formula(f sim.Formula) string {
	if f.Relation == "" {
		return ""
	}
	if f.Text == number(f.Value) {
		return string(f.Relation) + " " + f.Text
	}
	return fmt.Sprintf("%s %s = %s", f.Relation, f.Text, number(f.Value))
}

// number rounds to two decimals, and drops those that are 0.
func number(v float64) string {
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(v, 'f', 2, 64), "0"), ".")
}
