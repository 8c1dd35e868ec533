//go:build linux

package grade

import (
	"os/exec"
	"testing"

	"ringcat/internal/common/text"
	"ringcat/test/rig"
)

func TestReplayQuotesAnyName(t *testing.T) {
	rig.Need(t, "bash")
	for _, word := range []string{"ada", "", "a b", "it's $(id) `id` *", "äö~", "a\n", "\xe01\x1b[2J'\\"} {
		got, err := exec.Command("bash", "-c", "printf '<%s>' "+quote(word)).Output()
		if err != nil || string(got) != "<"+word+">" || text.Printable(quote(word)) != quote(word) {
			t.Errorf("%q is quoted as %s, which gives %q, %v", word, quote(word), got, err)
		}
	}
}
