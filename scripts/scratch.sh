# The temporary folder, and cleaning up however the script ends.
# shellcheck shell=sh
# shellcheck disable=SC2154 # start.sh lists the variables

# end_on_signals comes early: without a trap, bash ignores a Ctrl-C that arrives
# just as a child has exited.
end_on_signals() {
	for signal in HUP INT TERM; do
		# shellcheck disable=SC2064 # each trap names its own signal
		trap "clean_up; trap - EXIT $signal; kill -$signal $$; exit 1" "$signal"
	done
	trap : PIPE        # a write to a closed pipe fails, and does not kill us
	trap clean_up EXIT # last: with this trap alone, mksh answers TERM with status 0
}

make_scratch() {
	{
		mkdir -m 700 "$scratch" &&
			mkfifo "$scratch/orders" "$scratch/requests" "$scratch/answers" &&
			say "$nodes" >"$scratch/nodes" &&
			say "$callers" >"$scratch/callers"
	} 2>/dev/null || die 1 "cannot write in ${scratch%/*}, which is full or read-only: set TMPDIR to another folder"
}

# clean_up sends no signal. Every job of ours ends once descriptor 4 is closed,
# which the kernel does for us even after a KILL.
clean_up() {
	exec 4>&- 6>&- 7<&-
	wait || :
	[ -n "$scratch" ] || return 0
	if [ -s "$scratch/notes" ]; then cat "$scratch/notes" >&2 || :; fi
	rm -rf "$scratch"
}

# With --quiet the loop's stderr goes to a file, which clean_up shows unless the
# node has succeeded. ringlead keeps quiet by itself, since its command needs stderr.
hold_notes() {
	if $quiet && ! $failover; then exec 2>"$scratch/notes"; fi
}

forget_notes() {
	if $quiet; then : >"$scratch/notes"; fi
}
