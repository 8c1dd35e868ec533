package series

import (
	"fmt"
	"io"
	"time"

	"ringcat/internal/common/cli"
)

// A progress is a line that rewrites itself, on a terminal only.
type progress struct {
	terminal io.Writer // nil if there is none
	next     time.Time // when to write the line again
}

const eraseRestOfLine = "\x1b[K"

func newProgress(stderr io.Writer) progress {
	if cli.IsTerminal(stderr) {
		return progress{terminal: stderr, next: time.Now().Add(time.Second / 2)}
	}
	return progress{}
}

func (p *progress) due() bool { return p.terminal != nil && time.Now().After(p.next) }

func (p *progress) show(line string) {
	p.next = time.Now().Add(time.Second / 5)
	fmt.Fprint(p.terminal, "\r"+line+eraseRestOfLine)
}

func (p *progress) clear() {
	if p.terminal != nil {
		fmt.Fprint(p.terminal, "\r"+eraseRestOfLine)
	}
}
