package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

// A simProgress is a line that rewrites itself, on a terminal only.
type simProgress struct {
	terminal io.Writer // nil if there is none
	next     time.Time // when to write the line again
	shown    bool
}

const eraseRestOfLine = "\x1b[K"

func newSimProgress(stderr io.Writer) simProgress {
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return simProgress{terminal: file, next: time.Now().Add(time.Second / 2)}
	}
	return simProgress{}
}

func (p *simProgress) due() bool { return p.terminal != nil && time.Now().After(p.next) }

func (p *simProgress) show(line string) {
	p.next = time.Now().Add(time.Second / 5)
	p.shown = true
	fmt.Fprint(p.terminal, "\r"+line+eraseRestOfLine)
}

func (p *simProgress) clear() {
	if p.shown {
		p.shown = false
		fmt.Fprint(p.terminal, "\r"+eraseRestOfLine)
	}
}
