#!/bin/sh
# ringctl holds the rules, so lines are checked and absent nodes passed over.
# shellcheck disable=SC2046 # "ringctl next" prints HOST PORT words
set -e
port=$(ringctl port)

receive() { ringcat -l --lines "$port"; }
send() { echo "$1" | ringcat --send --retry "${RING_WAIT:-300}" $(ringctl next "$1"); }

save() {
	ringctl snapshot save "E=$e" "C=$c"
	echo "$(ringctl coordinator "$c") is $1 coordinator."
}

if ringctl is first; then
	send "$(ringctl join 'E []')"
	e=$(receive)
	c=$(ringctl announce "$e")
	save 'the new'
	send "$c"
	receive >/dev/null
else
	e=$(receive)
	joined=$(ringctl join "$e")
	send "$joined"
	c=$(receive)
	save 'now the'
	send "$c"
fi
