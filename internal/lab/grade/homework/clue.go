//go:build linux

package homework

import (
	"fmt"
	"slices"
	"strings"

	"ringcat/internal/common/text"
	"ringcat/internal/lab"
	"ringcat/internal/lab/network"
)

// whyUnsaved gives the likeliest clue to why a host saved no coordinator.
func (r *run) whyUnsaved(host network.Host) string {
	files := slices.DeleteFunc(r.documentsOf(host), func(d *document) bool { return len(d.lines) == 0 })
	for _, file := range files {
		for _, l := range file.lines {
			if r.hasEnded(host) && keyword().MatchString(l.plain) {
				return fmt.Sprintf("%s has %s", text.Excerpt(file.Path), text.Excerpt(l.text))
			}
		}
	}
	failed := r.where(func(host network.Host) bool { return r.Last(host).Status != 0 })
	switch {
	case len(failed) > 0:
		return r.lastWords(failed[0])
	case r.Stopped != "":
		return r.lastMessage()
	case len(files) > 0 && r.complaint(host) == "":
		return fmt.Sprintf("%s has only %s", text.Excerpt(files[0].Path), excerpt(strings.TrimSpace(files[0].Content)))
	default:
		return r.lastWords(host)
	}
}

// lastWords says how a host ended or where it was stuck, and what it last complained of.
func (r *run) lastWords(host network.Host) string {
	last := r.Last(host)
	words := fmt.Sprintf("%s ended with status %d", r.names[host], last.Status)
	if last.What != lab.Ended {
		words = fmt.Sprintf("%s was running %s", r.names[host], excerpt(last.Text))
	}
	if r.complaint(host) == "" {
		return words
	}
	return words + " after " + excerpt(r.complaint(host))
}

// witness is the first of some hosts that complained, or else the first.
func (r *run) witness(hosts []network.Host) network.Host {
	for _, host := range hosts {
		if r.complaint(host) != "" {
			return host
		}
	}
	return hosts[0]
}

// complaint is the last line of a host's stderr.
func (r *run) complaint(host network.Host) string {
	return text.LastLine(r.printed(host, lab.Stderr))
}

// excerpt quotes the start of a submission's text, with the hosts' names made short.
func excerpt(s string) string { return text.Excerpt(strings.ReplaceAll(s, domain, "")) }

func (r *run) lastMessage() string {
	if len(r.Wire.Messages) == 0 {
		return "no host called another"
	}
	last := r.Wire.Messages[len(r.Wire.Messages)-1]
	last.Text = excerpt(last.Text)
	return "the last message was " + r.names.Message(last)
}
