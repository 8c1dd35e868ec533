# One node of an election: the netcat loop, and the words that take_steps uses.
# All of this runs in a subshell.
# shellcheck shell=sh

run_node() {
	set -e
	trap '' PIPE # a write to a closed pipe fails, and does not kill us
	trap '' INT  # Ctrl-C reaches us through the lifeline. It must not end half of the loop.
	if is_set quiet; then exec >/dev/null 2>"$RING_DIR/notes"; fi
	printed=true

	listen
	if is_set steps; then # the ring, as the assignment has it
		take_steps
	elif read -r sentence <&3; then
		report "$sentence" # ringctl has taken the steps of another algorithm
	fi
	wait "$loop"
	$printed
}

# listen starts the classic netcat loop in the background: ringctl node reads what
# ringcat reports, and ringcat carries out what it orders. We read the node's
# answers on descriptor 3, and write our requests on 4.
# shellcheck disable=SC2094 # orders is a FIFO, which closes the loop
listen() {
	carry_lines <"$RING_DIR/orders" |
		ringctl node "$RING_DIR" >"$RING_DIR/orders" 3>"$RING_DIR/answers" 4<"$RING_DIR/requests" &
	loop=$!
	exec 3<"$RING_DIR/answers" 4>"$RING_DIR/requests"
	trap stop_listening EXIT
}

# carry_lines becomes ringcat, with the options that ringctl setup has listed.
carry_lines() {
	while IFS= read -r word; do set -- "$@" "$word"; done <"$RING_DIR/ringcat"
	exec ringcat "$@"
}

# The loop ends when our requests do.
stop_listening() {
	exec 4>&-
	wait
}

# receive waits for the line that this node needs next, and sets $line. If none
# will come, ringctl has said why.
receive() { read -r line <&3 || exit 1; }

next_line() {
	receive
	say "$line" 2>/dev/null # a reader that has gone has said why
}

# send LINE hands a line to ringctl, which finds a node that takes it.
send() { say "send $1" >&4 2>/dev/null || exit 1; }

# save writes the snapshot, and sets $coordinator. A node that cannot save still
# passes the C on, and then ringctl fails it.
# shellcheck disable=SC2034 # take_steps reads $coordinator
save() {
	say save >&4 2>/dev/null || exit 1
	read -r answer coordinator <&3 || exit 1
	[ "$answer" = saved ]
}

# report SENTENCE prints the result. The other nodes need this one even if it cannot.
report() {
	say "$1" 2>/dev/null && return
	note "cannot write the result to stdout"
	printed=false
}
