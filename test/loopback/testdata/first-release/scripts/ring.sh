# The steps of homework4.sh: listen, receive, send and save.
# shellcheck shell=sh
# shellcheck disable=SC2154,SC2034 # the variables are shared with common.sh and homework4.sh
#
# sh has no timers, so "ringctl inbox" keeps the time. It also checks every
# line, knows where each goes and writes the snapshot. We ask on descriptor 4,
# and it answers on 5:
#
#   network -> ringcat -lk --lines -> ringctl inbox <-> this script -> ringcat --send

listen() {
	make_scratch heard requests answers outgoing
	listener -k --lines >"$scratch/heard" &
	jobs=$!
	{ read -r _ && say listening && exec ringctl inbox --requests "$scratch/requests"; } \
		<"$scratch/heard" >"$scratch/answers" &
	jobs="$jobs $!"
	exec 5<"$scratch/answers"
	read -r _ <&5 || exit 1 # ringcat has said why
	exec 4<>"$scratch/requests" 6<>"$scratch/outgoing" # both ways, so as not to wait for a reader
	exec 7<"$scratch/outgoing"
	sent='E []'
}

lost() { die 1 "the listener has stopped"; }

# receive waits for the line that this node needs next, and sets $line and
# $coordinator. It fails at the deadline.
receive() {
	while :; do
		stand_by
		say receive >&4
		read -r event coordinator line <&5 || lost
		case $event in
		line) return 0 ;;
		repeat) send "$sent" ;; # every node has started by now, so a line was lost
		*) return 1 ;;
		esac
	done
}

# send LINE offers a line to one target after another, until one takes it.
send() {
	sent=$1
	say "send $sent" >&4
	while read -r event offer <&5 || lost; [ "$event" = to ]; do
		if try "$offer"; then say delivered; else say failed; fi >&4
	done
}

# try "PATIENCE HOST PORT" succeeds if that host takes the line.
try() {
	if [ -n "$standby" ] && [ "$1" = "0 $successor" ]; then
		say "$sent" >&6
		set -- 0
		wait "$standby" || set -- 1
		standby=
		return "$1"
	fi
	say "$sent" | sender "$1" 2>"$scratch/requests" &
	await
}

# stand_by starts the likeliest sender while there is nothing else to do, so
# that the ring need not wait for it. It calls nobody until it has its line.
stand_by() {
	[ -z "$standby" ] || return 0
	sender "0 $successor" <&7 2>&4 &
	standby=$! waited=$!
}

# shellcheck disable=SC2086 # three words
sender() { exec ringcat --send -w "$hop" --retry $1 6>&-; }

# save E C. A node that cannot save has failed, but still passes the C on.
save() {
	say "keep $1" "save $2" >&4
	read -r event <&5 || lost
	[ "$event" = saved ] || saved=false
	$saved
}
