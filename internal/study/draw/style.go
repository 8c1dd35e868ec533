package draw

import (
	"fmt"
	"slices"
	"strings"

	"ringcat/internal/study/trace"
)

// palette colours the kinds of message, on a light page, a dark one and a terminal.
var palette = [...]struct{ light, dark, ansi string }{
	{"#0969da", "#58a6ff", "34"},
	{"#c2570c", "#ffa657", "33"},
	{"#1a7f37", "#56d364", "32"},
	{"#0e8a96", "#39c5cf", "36"},
	{"#bf2c86", "#ff8ccb", "35"},
	{"#7340d8", "#bc8cff", "95"},
	otherColour:     {"#59636e", "#9198a1", "39"},
	malformedColour: {"#cf222e", "#ff7b72", "31"},
}

const (
	otherColour     = 6 // serves every kind after the first six
	malformedColour = 7
	stateColours    = 4 // the classes s0 to s3, of which the last serves all further states
)

// The picture paints its own paper, so it is legible on a page of either theme
// even where the viewer ignores the dark rules.
const (
	lightStyle = `text{font-family:Helvetica,Arial,"Liberation Sans",sans-serif;font-size:11px;fill:currentColor}
.title{font-size:15px;font-weight:bold}.name{font-size:13px;font-weight:bold}.mid{text-anchor:middle}.right{text-anchor:end}
.heading{font-size:20px;font-weight:bold}.id{font-size:16px;font-weight:bold}.large{font-size:14px}.tiny{font-size:9px}
path{fill:none;stroke:currentColor;stroke-width:1.5;stroke-linecap:round;stroke-linejoin:round}
.head{fill:currentColor;stroke:none}.dash{stroke-dasharray:4 4}.dots{stroke-dasharray:1 5}
.bar{stroke-width:5}.glow{stroke-width:9;opacity:.22}.grid{stroke-width:1;opacity:.4}.bold path{stroke-width:2}.bold .glow{stroke-width:9}.thin path{stroke-width:.7}
.paper{fill:#fff;stroke:#d1d9e0}.ink{color:#1f2328}.soft{color:#59636e}.rail{color:#afb8c1}.cut{color:#d4a72c}.red{color:#cf222e}
.pill{fill:#fff;stroke:currentColor;stroke-width:1.5}.halo{fill:none;stroke:currentColor;stroke-width:3}
.badge{fill:#f0f3f6;stroke:#afb8c1}.note{fill:#fff;stroke:#0969da}.plain{fill:#fff;stroke:#59636e}
.won{fill:#ffdf70;stroke:#9a6700}.down{fill:#ffd8d6;stroke:#cf222e}.out{fill:#d1d9e0;stroke:#afb8c1}.led{fill:#c6f0d0;stroke:#1a7f37}
.s0{fill:#b6e3ff;stroke:#0969da}.s1{fill:#ecd8ff;stroke:#7340d8}.s2{fill:#ffd8b5;stroke:#c2570c}.s3{fill:#b3f0f0;stroke:#0e8a96}
.side{opacity:.13}.one{fill:#cf222e}.other{fill:#0969da}circle.side{opacity:.25}.printed text{white-space:pre}
.stamp{font-weight:bold;paint-order:stroke;stroke:#fff;stroke-width:3;stroke-linejoin:round}
`
	darkStyle = `.paper{fill:#0d1117;stroke:#3d444d}.ink{color:#f0f6fc}.soft{color:#9198a1}.rail{color:#59636e}.red{color:#ff7b72}.glow{opacity:.4}
.pill{fill:#0d1117}.badge{fill:#212830;stroke:#59636e}.note{fill:#0d1117;stroke:#58a6ff}.plain{fill:#0d1117;stroke:#9198a1}
.won{fill:#6b4e00;stroke:#e3b341}.down{fill:#67060c;stroke:#ff7b72}.out{fill:#2f3742;stroke:#3d444d}.led{fill:#0f5323;stroke:#56d364}
.s0{fill:#1158c7;stroke:#58a6ff}.s1{fill:#553098;stroke:#bc8cff}.s2{fill:#762d0a;stroke:#ffa657}.s3{fill:#0b5259;stroke:#39c5cf}
.one{fill:#ff7b72}.other{fill:#58a6ff}.stamp{stroke:#0d1117}
`
)

// style is the CSS of every picture.
func style() string {
	light, dark := lightStyle, darkStyle
	for i, colour := range palette {
		light += fmt.Sprintf(".k%d{color:%s}", i, colour.light)
		dark += fmt.Sprintf(".k%d{color:%s}", i, colour.dark)
	}
	return light + "\n@media (prefers-color-scheme:dark){\n" + dark + "}\n"
}

// chooseColours lists the kinds and states that get a colour and a place in a legend.
func (d *Diagram) chooseColours() {
	d.kinds = kindsOf(d.header.Algorithm)
	for _, m := range d.messages {
		if m.kind != "" && !m.malformed && len(d.kinds) <= otherColour && !slices.Contains(d.kinds, m.kind) {
			d.kinds = append(d.kinds, m.kind)
		}
	}
	var states []string
	if d.watched {
		states = []string{stateRunning}
	}
	for _, s := range d.steps {
		if s.what != trace.Become || s.look.class != "" {
			continue
		}
		i := slices.Index(states, s.text)
		if i < 0 {
			i = min(len(states), stateColours-1)
			states = append(states[:i], s.text)
		}
		s.look.class = fmt.Sprint("s", i)
	}
}

// colour is an index into the palette.
func (d *Diagram) colour(m *message) int {
	if m.malformed {
		return malformedColour
	}
	i := slices.Index(d.kinds, m.kind)
	if i < 0 {
		return otherColour
	}
	return i
}

func colourClass(colour int) string { return fmt.Sprint("k", colour) }

// A look is how a node in some state is drawn.
type look struct {
	class string
	state string // its name in a legend
}

// A manner is how a step is shown, unless it is one end of an arrow.
type manner struct {
	text  string
	glyph string // on its lane, in a diagram of text
	look  look   // of its dot, and of its node from then on
}

func (d *Diagram) mannerOf(e trace.Event) manner {
	state := clip(e.State, longestWord)
	switch {
	case e.What == trace.Become && d.watched && state == stateStarts:
		return manner{state, "*", look{"s0", stateRunning}}
	case e.What == trace.Become && (state == stateDefeated || strings.HasPrefix(state, stateExit)):
		return manner{state, "*", look{"out", state}}
	case e.What == trace.Become:
		return manner{state, "*", look{state: state}} // chooseColours gives it a class
	case e.What == trace.Decide && e.Peer == e.Node:
		return manner{stateLeader, "*", look{"won", stateLeader}}
	case e.What == trace.Decide:
		return manner{"follows " + d.short[e.Peer], "*", look{"led", stateFollower}}
	case e.What == trace.Cut:
		return manner{text: "snapshot", glyph: "="}
	case e.What == trace.Crash && e.State == trace.Hung, e.What == trace.Hang:
		return manner{"hangs", "X", look{"down", "hung"}}
	case e.What == trace.Crash:
		return manner{"crashes", "X", look{"down", "crashed"}}
	case e.What == trace.GiveUp:
		return manner{"gives up", "X", look{"down", "gave up"}}
	case e.What == trace.Restart:
		return manner{"restarts", "^", look{"plain", "restarted"}}
	case e.What == trace.Resume:
		return manner{"resumes", "^", look{"s0", stateRunning}}
	case e.What == trace.Print && e.Stream == trace.Stderr:
		return manner{`"` + clip(e.Line, longestLine) + `" (stderr)`, `"`, look{"soft", "printed on stderr"}}
	case e.What == trace.Print:
		return manner{`"` + clip(e.Line, longestLine) + `"`, `"`, look{"ink", "printed"}}
	}
	return manner{}
}
