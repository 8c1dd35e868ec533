package stream

const (
	bufferSize     = 128 << 10 // more than any UDP datagram
	bulkBufferSize = 512 << 10
	// A flow that has carried this much is a bulk transfer, and worth more
	// memory. A short conversation never pays for that.
	bulk = 256 << 10
)

// A flow is one direction. It holds what it has read until that is written.
//
// A flow always copies its bytes. See fileSender and splicer for the two cases
// in which it is safe not to.
type flow struct {
	buffer  []byte
	held    []byte
	carried int // counted up to bulk

	grows bool
	local int // the input or output that the flow uses, if it grows
}

func newFlow(size int) flow { return flow{buffer: make([]byte, size)} }

// growFor lets a bulk transfer enlarge the buffer, and also local if that is a pipe.
func (f *flow) growFor(local int) {
	f.grows = true
	f.local = local
}

func (f *flow) holds() bool { return len(f.held) > 0 }

func (f *flow) isBulk() bool { return f.carried == bulk }

// fill reads once. The flow must hold nothing, and its source must be ready.
func (f *flow) fill(read func([]byte) (int, error)) (int, error) {
	if f.grows && f.isBulk() {
		f.grows = false
		f.buffer = make([]byte, bulkBufferSize)
		enlargePipe(f.local)
	}
	n, err := read(f.buffer)
	if n > 0 {
		f.held = f.buffer[:n]
		f.carried = min(f.carried+n, bulk)
	}
	return n, err
}

// drain writes once, at most limit bytes.
func (f *flow) drain(write func([]byte) (int, error), limit int) (int, error) {
	n, err := write(f.held[:limit])
	n = max(n, 0)
	f.held = f.held[n:]
	return n, err
}
