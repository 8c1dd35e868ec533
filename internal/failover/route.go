package failover

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"ringcat/internal/cluster/config"
	"ringcat/internal/common/text"
	"ringcat/internal/failover/clock"
	"ringcat/internal/failover/node"
)

// connect starts to write ringcat's orders, and returns its reports.
func (d *driver) connect() <-chan string {
	// A peer has one order under way at most, so this never fills, and a ringcat
	// that is stopped cannot hold the node up.
	d.orders = make(chan string, len(d.members))
	go func() {
		for order := range d.orders {
			_, _ = io.WriteString(d.Orders, order) // if ringcat has gone, its reports end too
		}
	}()
	reports := make(chan string)
	go func() {
		defer close(reports)
		_ = text.Stream(d.Reports, func(report string, err error) { // any error is the end
			if err == nil {
				reports <- report
			}
		})
	}()
	return reports
}

// Send implements node.Host. The order's id is the peer's.
func (d *driver) Send(to node.ID, line *node.Line) {
	peer := d.Ring.Nodes[d.members[to]]
	d.orders <- fmt.Sprintf("%d %s %d %s\n", to, peer.Host(), peer.Port, d.wire.encode(line))
}

// take handles "line TEXT", "ok ID", "failed ID REASON" or "refused ADDRESS REASON".
func (d *driver) take(report string) {
	word, rest, _ := strings.Cut(report, " ")
	if word == "line" {
		d.receive(rest)
		return
	}
	subject, reason, _ := strings.Cut(rest, " ")
	if word == "refused" {
		why, _ := config.ExplainRefusal(reason, d.Identity)
		d.once("refused a call from " + subject + ": " + why)
		return
	}
	id, err := strconv.Atoi(subject)
	if err != nil || id < 0 || id >= len(d.members) || word != "ok" && word != "failed" {
		d.once("ignored " + text.Excerpt(report) + ", which is not a report of ringcat -l --route")
		return
	}
	d.noteDelivery(node.ID(id), reason)
	d.node.Delivered(clock.Now(), node.ID(id), word == "ok")
}

func (d *driver) receive(received string) {
	if strings.TrimSpace(received) == "" {
		return
	}
	line, err := d.wire.decode(received)
	if errors.Is(err, errOtherCluster) {
		d.once("ignored a line: " + err.Error())
		return
	}
	if err != nil {
		d.once("ignored " + text.Excerpt(received) + ": " + err.Error())
		return
	}
	if d.node.Receive(clock.Now(), line) != nil {
		d.noteMismatch(line.From)
	}
}
