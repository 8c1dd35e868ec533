# One node: the netcat loop, and the steps of homework4.sh.
# shellcheck shell=sh
# shellcheck disable=SC2154,SC2034 # start.sh lists the variables; homework4.sh reads $coordinator

succeeded=true # until this node fails to save, or to print the result

listen() { start_loop elect --steps; }

# receive waits for the line that this node needs next, and sets $line and
# $coordinator. If none will come, ringctl has said why.
receive() { read -r coordinator line <&7 || exit 1; }

# send LINE hands a line to ringctl, which finds a node that takes it.
send() { say "send $1" >&4 2>/dev/null || exit 1; }

# save writes the snapshot. A node that cannot has failed, but still passes the C on.
save() {
	say save >&4 2>/dev/null && read -r answer <&7 || exit 1
	[ "$answer" = saved ] || succeeded=false
	$succeeded
}

# report SENTENCE prints the result. The other nodes need this one even if it cannot.
report() {
	if $quiet || say "$1" 2>/dev/null; then return; fi
	note "cannot write the result to stdout"
	succeeded=false
}

# finish COMMAND... waits until the node has delivered its last line.
finish() {
	wait "$loop" || exit 1
	$succeeded || exit 1
	forget_notes
	run_command "$@"
}

# run_without_steps COMMAND... is a whole node, for which ringctl or ringlead takes the steps.
run_without_steps() {
	if $failover; then
		exec 3>&1 5<&0
		start_loop keep_running "$@"
		wait "$loop"
		exit
	fi
	start_loop elect --script
	if read -r sentence <&7; then report "$sentence"; fi
	finish "$@"
}

# start_loop PROGRAM... starts the classic netcat loop in the background: the
# program reads what ringcat reports, and ringcat carries out what it orders.
# We write to the program on descriptor 4, and read its answers on 7.
#
# Opening a FIFO both ways does not wait for its other end. So nothing is left
# waiting, at whatever moment this script is killed.
# shellcheck disable=SC2094 # they are FIFOs
start_loop() {
	exec 4<>"$scratch/requests" 6<>"$scratch/answers" 7<"$scratch/answers"
	(
		trap '' INT # Ctrl-C is for this script, which then ends the loop in good order
		exec 4<"$scratch/requests" 7<&-
		hold_notes
		carry_lines <"$scratch/orders" | { read -r _ && "$@"; } >"$scratch/orders"
	) &
	loop=$!
	exec 4>"$scratch/requests" 6>&-
}

# carry_lines becomes ringcat. Its first line of output says that it listens.
carry_lines() {
	set -- -l --route -w "$hop" --ready-fd 3
	if ! $failover; then set -- "$@" --confirm; fi
	if [ -n "$key" ]; then set -- "$@" --key "$key"; fi
	if [ -n "$job" ]; then set -- "$@" --job="$job"; fi
	if [ -n "$call_from" ]; then set -- "$@" --call-from "$call_from"; fi
	if [ -n "$callers" ]; then set -- "$@" --allow-file "$scratch/callers"; fi
	exec ringcat "$@" ${address:+"$address"} "$port" 3>&1 4<&- 6>&-
}

# mksh passes a descriptor on only if the command names it, hence 4<&4.
elect() { exec ringctl node "$@" ${outcome:+--outcome "$outcome"} 3>&6 4<&4 6>&-; }

# To a function, mksh passes a descriptor on only if it is a copy of another. So
# 3, 4 and 5 are each copied to 8 and back.
keep_running() { as_caller "$use_nodes" ringlead -- "$@" 8>&3 3>&8 8<&4 4<&8 8<&5 5<&8 8<&- 6>&-; }
