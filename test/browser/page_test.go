// Package browser tests the page of ringctl draw --html in a real browser.
package browser

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ringcat/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func ringctl(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	command := exec.Command(rig.Bin("ringctl"), args...)
	command.Stdin = strings.NewReader(stdin)
	command.Stderr = os.Stderr
	out, err := command.Output()
	rig.Check(t, err)
	return string(out)
}

func simulate(t *testing.T, options string) string {
	return ringctl(t, "", strings.Fields("sim --elect highest --trace - "+options)...)
}

// show draws a trace and opens the page. When the test ends, the page must have
// raised no error and asked for no other file.
func (b *browser) show(t *testing.T, trace string, options ...string) {
	b.t = t
	b.problems = nil
	b.requests = nil
	dir := t.TempDir()
	rig.Write(t, dir, "page.html", ringctl(t, trace, append([]string{"draw", "--html"}, options...)...))
	b.open(filepath.Join(dir, "page.html"))
	t.Cleanup(func() {
		if len(b.problems) > 0 || len(b.requests) != 1 {
			t.Errorf("the page had the problems %q, and asked for %q", b.problems, b.requests)
		}
	})
}

// Expressions for what the user sees.
const (
	visible    = `(selector => [...document.querySelectorAll(selector)].filter(e => e.getClientRects().length > 0))`
	heading    = visible + `(".heading").map(e => e.textContent)`
	nodes      = visible + `(".node").map(e => e.firstChild.textContent)`
	messages   = visible + `(".message").map(e => e.firstChild.textContent)`
	snapshots  = visible + `("main .snapshot").length`
	playButton = `document.getElementById("play")`
	slider     = `document.getElementById("slider")`
)

func (b *browser) want(expression, want string) {
	b.t.Helper()
	got := b.value(expression)
	if got != want {
		b.t.Fatalf("%s is %q, want %q", expression, got, want)
	}
}

// One browser serves all the tests, since it is slow to start.
func TestPage(t *testing.T) {
	b := startBrowser(t)
	ring := simulate(t, "--algorithm ring --ids 3,1,4,2")

	t.Run("keys step", func(t *testing.T) {
		b.show(t, ring)
		b.want(heading, "time 0")
		b.want(nodes, "3: initiator,1: asleep,4: asleep,2: asleep")
		b.want(messages, "3 to 1: E [3]")
		b.press("ArrowLeft", "ArrowRight", "PageDown")
		b.want(heading, "time 2")
		b.want(nodes, "3: initiator,1: joined,4: joined,2: asleep")
		b.want(messages, "4 to 2: E [3, 1, 4]")
		b.want(slider+".value", "2")
		b.press("End", "ArrowRight")
		b.want(heading, "time 8")
		b.want(nodes, "3: follows 4,1: follows 4,4: leader,2: follows 4")
		b.press("PageUp", "ArrowLeft")
		b.want(heading, "time 6")
		b.press("Home")
		b.want(heading, "time 0")
	})

	t.Run("space plays to the end", func(t *testing.T) {
		b.show(t, ring)
		b.press("+", "+", "+", "+", "-")
		b.want(`document.getElementById("speed").selectedOptions[0].text`, "4×")
		b.press(" ")
		b.await(heading, "time 8")
		b.want(playButton+".textContent", "Play")
	})

	t.Run("space pauses", func(t *testing.T) {
		b.show(t, simulate(t, "--algorithm ring --size 100"))
		b.press(" ")
		b.want(playButton+".textContent", "Pause")
		b.press(" ")
		b.want(playButton+".textContent", "Play")
		paused := b.value(heading)
		// This timer fires after any that the page has set.
		b.value(`setTimeout(() => document.title = "later", 1001)`)
		b.await("document.title", "later")
		b.want(heading, paused)
	})

	t.Run("tab reaches every control", func(t *testing.T) {
		b.show(t, ring)
		for _, id := range []string{"diagram", "back", "play", "step"} {
			b.press("Tab")
			b.want("document.activeElement.id", id)
		}
		b.press("Enter", " ") // on a button, a space presses it and does not play
		b.want(heading, "time 2")
		b.want(playButton+".textContent", "Play")
		b.press("Tab", "ArrowRight", "ArrowUp") // on the slider, each key is one step
		b.want(heading, "time 4")
		b.press("Tab", "Tab", " ")
		b.want(snapshots, "0")
	})

	t.Run("mouse", func(t *testing.T) {
		b.show(t, ring)
		b.click(slider)
		b.want(heading, "time 4")
		b.click(`document.getElementById("back")`)
		b.want(heading, "time 3")
		b.click(`[...document.querySelectorAll("#lanes text")].find(e => e.textContent == "leader")`)
		b.want(heading, "time 6")
		b.click(playButton)
		b.await(heading, "time 8")
	})

	t.Run("snapshot switch", func(t *testing.T) {
		b.show(t, ring)
		b.press("End")
		b.want(snapshots, "11") // four halos, four bars and three lines between those
		b.press("s")
		b.want(snapshots, "0")
		b.press("S")
		b.want(snapshots, "11")
	})

	t.Run("stages", func(t *testing.T) {
		b.show(t, simulate(t, "--algorithm hs --ids 3,1,4,2"), "--by", "stage")
		b.press("ArrowRight")
		b.want(heading, "stage 2, distance 2")
		b.want(nodes, "3: stops here,1: out already,4: goes on,2: out already")
	})

	t.Run("text stays text", func(t *testing.T) {
		const markup = `</title></svg></script><img src=x onerror=alert(1)>`
		b.show(t, strings.NewReplacer("E [3]", markup, `"ring"`, `"<img>"`, "joined", "<img>").Replace(ring))
		b.want(messages, "3 to 1: "+markup)
		b.want("document.images.length", "0")
	})

	t.Run("a program in the lab", func(t *testing.T) {
		const shown = visible + `("#ring .side").length + " " + ` + visible + `("#ring .stamp").map(e => e.textContent).join(" ")`
		b.show(t, rig.Read(t, rig.Root(), "internal/study/draw/testdata/watched.jsonl"), "--clocks", "vector")
		b.want(nodes, `a; "local work",b,c`)
		b.want(`[...document.querySelectorAll(".printed text")].map(e => e.textContent)`, `a [0,0,0]: local work,c [1,3,3]: hyvää \x1b[2J<b>`)
		b.click(`[...document.querySelectorAll("#lanes text")].find(e => e.textContent.startsWith("partition"))`)
		b.want(heading, "round 3 at 1.00 s")
		b.want(shown, "3 [1,0,0] [1,3,0] [1,3,3]")
		b.press("End")
		b.want(shown, "0 [2,3,4] [1,3,0] [0,0,1]")
	})

	for _, clocks := range []string{"lamport", "vector"} {
		t.Run("gossip fits with clocks of "+clocks, func(t *testing.T) {
			b.show(t, rig.Read(t, rig.Root(), "internal/study/draw/testdata/gossip.jsonl"), "--clocks", clocks)
			b.want(layoutFaults, "")
			b.want(overlappingText, "")
		})
	}

	for _, size := range []int{4, 8, 32} {
		for _, algorithm := range []string{"ring", "bully", "all-the-way", "as-far", "hs"} {
			t.Run(fmt.Sprint(algorithm, " fits at ", size), func(t *testing.T) {
				b.show(t, simulate(t, fmt.Sprint("--algorithm ", algorithm, " --size ", size)))
				b.want(layoutFaults, "")
			})
		}
	}
}

// overlappingText lists the printed lines and stamps that cover another, or leave the diagram.
const overlappingText = `(() => {
	const texts = [...document.querySelectorAll("#lanes .printed text, #lanes .stamp")];
	if (texts.length == 0) return "there are none";
	const box = e => e.getBoundingClientRect(), edge = box(document.getElementById("lanes"));
	const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
	return texts.filter(e => box(e).right > edge.right || texts.some(f => f != e && meet(box(e), box(f)))).map(e => e.textContent);
})()`

// layoutFaults steps through a page, and lists what would be cut off or hidden.
const layoutFaults = `(() => {
	const faults = [];
	const box = e => e.getBoundingClientRect();
	const page = document.documentElement, diagram = document.getElementById("diagram");
	if (page.scrollWidth > innerWidth || page.scrollHeight > innerHeight) faults.push("the page scrolls");
	if (diagram.scrollWidth > diagram.clientWidth) faults.push("the diagram scrolls sideways");
	for (const panel of document.querySelectorAll(".panel")) {
		const name = panel.querySelector(".heading").textContent;
		const svg = panel.firstChild, drawn = svg.getBBox(), room = svg.viewBox.baseVal;
		if (drawn.width == 0) faults.push(name + " is not shown");
		if (drawn.x < 0 || drawn.y < 0 || drawn.x + drawn.width > room.width || drawn.y + drawn.height > room.height) {
			faults.push(name + " is cut off");
		}
		const top = box(document.getElementById("present")).top;
		if (top < box(document.getElementById("names")).bottom - 1 || top > box(diagram).bottom - 10) {
			faults.push(name + " is out of sight in the diagram");
		}
		document.getElementById("step").click();
	}
	return faults;
})()`
