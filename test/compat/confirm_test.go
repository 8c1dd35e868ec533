package compat

import (
	"syscall"
	"testing"
)

func TestConfirm(t *testing.T) {
	t.Parallel()
	all := scenarios{}
	for name, flags := range map[string]string{"plain": "", "keyed": "--key key "} {
		// order starts the listener and another router, which has one line for it.
		order := func(p *play) *play {
			p.keys()
			p.listener("--route --confirm " + flags + "127.0.0.1 $P")
			return p.another(`echo "7 127.0.0.1 $P hello" | nc -l --route -w 60 ` + flags + "127.0.0.1 $P1")
		}
		decide := func(verdict func(*play), outcome string) func(*play) {
			return func(p *play) {
				sender := order(p)
				p.printed("call 1 hello\n")
				p.input("take 99\n")
				sender.stays()
				verdict(p)
				sender.printed(outcome)
				p.printed("call 1 hello\n")
			}
		}
		const taken, reset = "ok 7\n", "failed 7 connection reset by peer\n"
		all[name+" take"] = decide(func(p *play) { p.input("take 1\n") }, taken)
		all[name+" drop"] = decide(func(p *play) { p.input("drop 1\n") }, reset)
		all[name+" end of input"] = decide((*play).endInput, reset)
		all[name+" KILL"] = decide(func(p *play) { p.signal(syscall.SIGKILL) }, reset)
		all[name+" take as the program exits"] = func(p *play) {
			p.keys()
			p.sh(`mkfifo loop; nc -l --route --confirm ` + flags + `127.0.0.1 $P <loop | { read -r _ n _; echo "take $n"; } >loop`)
			p.another("echo hello | nc --send --strict --retry 60 -w 60 " + flags + "127.0.0.1 $P").ends(0)
			p.ends(0)
		}
	}
	own(t, all)
}
