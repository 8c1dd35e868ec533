# Running the user's command.
# shellcheck shell=sh
# shellcheck disable=SC2154 # start.sh lists the variables

# run_command COMMAND... ends a node that has decided and saved.
run_command() {
	[ "$#" -gt 0 ] || exit 0
	variables=$(cat "$outcome")
	eval "$variables"
	if $coordinator_only && [ "$RING_ROLE" != coordinator ]; then exit 0; fi
	command -v -- "$1" >/dev/null || [ -e "$1" ] || die 127 "$1: command not found"
	clean_up
	trap - EXIT HUP INT PIPE TERM
	as_caller "$variables; unset RING_PROGRAM" "$@"
}

# as_caller STATEMENTS PROGRAM... becomes a program, with the environment that
# this script was given, plus the $options and whatever the statements export.
# Any of our variables may have overwritten one of the caller's.
as_caller() {
	statements=$1
	shift
	unset RING_NODES RING_HOSTFILE RING_SIZE RING_RANK RING_MEMBERS
	set +ef
	# One eval, since its first line may overwrite the variables in the others.
	# bash lists its read-only variables too, and complains of those.
	eval "command eval \"\$caller_environment\" 2>/dev/null
		$options
		$statements"
	exec "$@"
}
