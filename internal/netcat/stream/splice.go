package stream

// A splicer moves part of a long download to an output pipe without copying it.
//
// The pipe then holds references to the sender's pages. If the sender is on this
// host, those may be a file's, which it may change once we have read everything.
// So the newest bytes in the socket are always copied, and there are enough of
// them to push every reference out of the pipe first.
//
// The zero value holds nothing and takes nothing.
type splicer struct {
	pipe  int
	taken int // bytes that are still in the socket, and are to be spliced
	inUse bool
}

func (s *splicer) holds() bool { return s.taken > 0 }

// take claims what may be spliced now, and reports false if there is none.
func (s *splicer) take(socket int) bool {
	if !s.inUse {
		return false
	}
	s.taken = spliceable(socket, s.pipe)
	return s.holds()
}

// move splices some of what was taken. After any trouble it leaves the rest to
// be copied, so that the ordinary calls say what is at fault.
func (s *splicer) move(socket int) int {
	n, err := splice(socket, s.pipe, s.taken)
	if n > 0 {
		s.taken -= n
		return n
	}
	s.taken = 0
	s.inUse = again(err)
	return 0
}
