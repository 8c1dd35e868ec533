package report

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"ringcat/internal/election/ring"
	"ringcat/internal/election/sim"
)

// Table sets rows side by side.
func Table(rows []Row) string {
	last := "formula"
	if rows[0].networked {
		last = "failed\telected"
	}
	lines := []string{"algorithm\tn\tcoordinator\tmessages\tbits\ttime\t" + last}
	for _, r := range rows {
		if last = formula(r.Formula); r.networked {
			last = fmt.Sprintf("%s\t%d of %d", number(r.Failed), r.Elected, r.Runs)
		}
		name := r.Name
		if r.Elected == 0 {
			name = "-"
		} else if name == "" {
			name = "varies"
		}
		lines = append(lines, strings.Join([]string{r.Algorithm, strconv.Itoa(r.Size), name, number(r.Messages), number(r.Bits), number(r.Time), last}, "\t"))
	}
	return columns(lines)
}

// Run tells all about one run, whose row is given.
func Run(row Row, s *sim.Scenario, r *sim.Result) string {
	lines := []string{
		"algorithm\t" + row.Algorithm,
		fmt.Sprintf("ring\tn = %d, %s order%s", row.Size, row.Order, shortRing(s.Nodes)),
		"coordinator\t" + names(s.Nodes, r.Coordinators()),
	}
	counts := []string{"messages\t" + number(row.Messages) + "\t" + formula(row.Formula)}
	for _, count := range r.Kinds {
		counts = append(counts, fmt.Sprintf("  %s\t%d\t", count.Kind.Word, count.Messages))
	}
	if row.networked {
		counts = append(counts, "failed\t"+number(row.Failed)+"\tattempts without a receipt")
	}
	counts = append(counts, "bits\t"+number(row.Bits)+"\t", "time\t"+number(row.Time)+"\t"+formula(row.TimeFormula))
	lines = append(lines, counts...)
	if left := r.Left(); left != nil {
		lines = append(lines, "candidates\t"+strings.Trim(fmt.Sprint(left), "[]")+" left after each stage")
	}
	return columns(append(lines, fates(s, r)...))
}

// fates lists the nodes by how they ended, unless all simply finished.
func fates(s *sim.Scenario, r *sim.Result) (lines []string) {
	env := s.Env()
	list := func(label string, test func(sim.Fate) bool) {
		if ids := env.Where(func(id ring.ID) bool { return test(r.Fates[id]) }); len(ids) > 0 {
			lines = append(lines, label+"\t"+names(s.Nodes, ids))
		}
	}
	if elected := r.Coordinators(); len(elected) > 1 || s.Networked() {
		for _, id := range elected {
			label := "decided"
			if len(elected) > 1 {
				label = "chose " + s.Nodes.Name(id)
			}
			list(label, func(f sim.Fate) bool { return f.Coordinator == id })
		}
	}
	for end, label := range []string{sim.Waiting: "stuck", sim.GaveUp: "gave up", sim.Crashed: "crashed", sim.Absent: "absent"} {
		if label != "" {
			list(label, func(f sim.Fate) bool { return f.End == sim.End(end) })
		}
	}
	if len(r.Reasons) > 0 {
		all := s.Nodes.Names()
		for _, reason := range r.Reasons {
			lines = append(lines, "why\t"+all.Name(reason.Node)+": "+reason.Text(all))
		}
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

func names(r *sim.Nodes, ids []ring.ID) string {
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
	} else if f.Text == number(f.Value) {
		return string(f.Relation) + " " + f.Text
	}
	return fmt.Sprintf("%s %s = %s", f.Relation, f.Text, number(f.Value))
}

// number rounds to two decimals, and drops those that are 0.
func number(v float64) string {
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(v, 'f', 2, 64), "0"), ".")
}

func columns(lines []string) string {
	var padded, out strings.Builder
	w := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.Join(lines, "\n"))
	w.Flush()
	for line := range strings.Lines(padded.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return out.String()
}
