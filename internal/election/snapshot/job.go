package snapshot

import (
	"errors"
	"fmt"
	"strconv"
	"time"
)

// Under --failover a node saves at each change of coordinator, and at the job's
// end. So the files of one run may differ, and those of the last term count.

// checkFailoverKeys leaves alone a file without a term, where status and ended may be the user's own keys.
func (s Snapshot) checkFailoverKeys() error {
	if _, err := s.number(Term); err != nil && s.Has(Term) {
		return errors.New("has a term that is no number")
	}
	if _, err := s.number(Status); s.isOfEndedJob() && (err != nil || s.ended().IsZero()) {
		return errors.New("does not say with what status, and when, its job ended")
	}
	return nil
}

func (s Snapshot) isOfEndedJob() bool { return s.Has(Term) && s.Has(Status) }

func (s Snapshot) number(key string) (uint64, error) {
	return strconv.ParseUint(s.Get(key), 10, 64)
}

// ended is the zero Moment if the key is absent or malformed.
func (s Snapshot) ended() Moment {
	t, _ := time.Parse(time.RFC3339, s.Get(Ended))
	return Moment{t}
}

// endOfJob gives an error unless some node has seen the job succeed.
func endOfJob(good []File) (result string, err error) {
	for _, f := range good {
		if !f.fields.isOfEndedJob() {
			continue
		}
		status, _ := f.fields.number(Status)
		result = fmt.Sprintf("the job ended on %s with status %d at %s", f.Coordinator, status, f.fields.ended())
		if status != 0 {
			return "", errors.New(result)
		}
	}
	if result == "" {
		return "", errors.New("no node has seen the job end: it still runs, or it was stopped or lost\nhint: ringlead status tells whether it runs now")
	}
	return result, nil
}
