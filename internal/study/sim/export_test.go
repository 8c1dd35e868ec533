package sim

// Promised lists the promises whose conditions a run of the scenario met.
func (s *Scenario) Promised(r *Result) []*Promise {
	c := s.newCheck(r)
	var promised []*Promise
	for _, promise := range Promises {
		if promise.applies(c) {
			promised = append(promised, promise)
		}
	}
	return promised
}
