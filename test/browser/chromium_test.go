package browser

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"ringcat/test/rig"
)

// A browser is a headless Chromium with one tab. It is driven by the DevTools
// protocol, over a pair of pipes: JSON messages, each ended by a NUL byte.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *os.File
	reader   *bufio.Reader
	count    int
	session  string
	// problems are the page's exceptions and the browser's complaints about it.
	problems []string
	// requests are the addresses that pages have asked for.
	requests []string
}

type object = map[string]any

func startBrowser(t *testing.T) *browser {
	rig.Need(t, "chromium")
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--remote-debugging-pipe", "--user-data-dir=" + t.TempDir(),
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium refuses to start as root without it
	}
	theirCommands, commands, err := os.Pipe()
	rig.Check(t, err)
	defer theirCommands.Close()
	replies, theirReplies, err := os.Pipe()
	rig.Check(t, err)
	defer theirReplies.Close()

	chromium := exec.Command("chromium", args...)
	chromium.ExtraFiles = []*os.File{theirCommands, theirReplies}
	chromium.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	rig.Check(t, chromium.Start())
	t.Cleanup(func() {
		// Chromium ends, and removes its temporary files, when its commands do.
		commands.Close()
		killer := time.AfterFunc(30*time.Second, func() { _ = chromium.Process.Kill() })
		_ = chromium.Wait()
		killer.Stop()
		_ = syscall.Kill(-chromium.Process.Pid, syscall.SIGKILL)
		replies.Close()
	})

	b := &browser{t: t, commands: commands, replies: replies, reader: bufio.NewReader(replies)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", object{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	for _, domain := range []string{"Runtime", "Log", "Network"} {
		b.call(domain+".enable", object{}, nil)
	}
	b.resize(1280, 720)
	return b
}

// call runs a command, and decodes its result unless result is nil.
func (b *browser) call(method string, params object, result any) {
	b.t.Helper()
	b.count++
	command := object{"id": b.count, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	encoded, err := json.Marshal(command)
	rig.Check(b.t, err)
	_, err = b.commands.Write(append(encoded, 0))
	rig.Check(b.t, err)
	rig.Check(b.t, b.replies.SetReadDeadline(time.Now().Add(2*time.Minute)))
	for {
		text, err := b.reader.ReadBytes(0)
		rig.Check(b.t, err)
		var reply struct {
			ID            int
			Method        string
			Params        struct{ Request struct{ URL string } }
			Result, Error json.RawMessage
		}
		rig.Check(b.t, json.Unmarshal(text[:len(text)-1], &reply))
		switch {
		case reply.Method == "Runtime.exceptionThrown" || reply.Method == "Log.entryAdded":
			b.problems = append(b.problems, string(text))
		case reply.Method == "Network.requestWillBeSent":
			b.requests = append(b.requests, reply.Params.Request.URL)
		case reply.ID != b.count:
		case reply.Error != nil:
			b.t.Fatalf("%s: %s", method, reply.Error)
		case result == nil:
			return
		default:
			rig.Check(b.t, json.Unmarshal(reply.Result, result))
			return
		}
	}
}

// value is the result of a JavaScript expression, as text.
func (b *browser) value(expression string) string {
	b.t.Helper()
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", object{"expression": "String(" + expression + ")"}, &reply)
	if reply.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

// await waits for an expression to have a value.
func (b *browser) await(expression, want string) {
	b.t.Helper()
	if !rig.Eventually(func() bool { return b.value(expression) == want }) {
		b.t.Fatalf("%s is %q, want %q", expression, b.value(expression), want)
	}
}

func (b *browser) open(path string) {
	b.t.Helper()
	b.call("Page.navigate", object{"url": "file://" + path}, nil)
	b.await(`decodeURI(location.pathname) + " " + document.readyState`, path+" complete")
}

func (b *browser) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
}

// press types keys, named as in a KeyboardEvent.
func (b *browser) press(keys ...string) {
	// The browser's own handling of a key goes by these codes.
	codes := map[string]int{
		"Tab": 9, "Enter": 13, " ": 32, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
		"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40,
	}
	for _, key := range keys {
		event := object{"type": "keyDown", "key": key, "windowsVirtualKeyCode": codes[key]}
		if len(key) == 1 {
			event["text"] = key
		}
		if key == "Enter" {
			event["text"] = "\r"
		}
		b.call("Input.dispatchKeyEvent", event, nil)
		event["type"] = "keyUp"
		b.call("Input.dispatchKeyEvent", event, nil)
	}
}

// click clicks on the middle of an element.
func (b *browser) click(element string) {
	b.t.Helper()
	var box struct{ X, Y, Width, Height float64 }
	rig.Check(b.t, json.Unmarshal([]byte(b.value("JSON.stringify("+element+".getBoundingClientRect())")), &box))
	for _, action := range []string{"mousePressed", "mouseReleased"} {
		event := object{"type": action, "x": box.X + box.Width/2, "y": box.Y + box.Height/2, "button": "left", "clickCount": 1}
		b.call("Input.dispatchMouseEvent", event, nil)
	}
}
