#!/bin/sh
# Elect a coordinator on a ring of hosts, and save each node's state.
# Type it on every host in the file "nodes", in any order. See --help.
#
#   network <-> ringcat -l --route <-> ringctl node <-> this script
#
# ringcat carries the lines. ringctl node keeps the timers, and hands this script
# each line that the election waits for. scripts/node.sh joins them.
# shellcheck disable=SC2154,SC2034 # the comments say where each variable comes from
set -ef
caller_environment=$(export -p) # for a command, which must not see our variables

# The rest is in scripts/, beside this file even if a link led here.
script=$0
while [ -L "$script" ]; do
	target=$(readlink -- "$script")
	case $target in /*) script=$target ;; *) script=$(dirname -- "$script")/$target ;; esac
done
root=$(dirname -- "$script")
if [ ! -f "$root/scripts/start.sh" ]; then
	echo "homework4.sh: the folder scripts/ is not beside this file: copy the whole project, or dist/homework4.sh from make dist" >&2
	exit 2
fi

# Read the options. That sets $all_here and $by_steps, and leaves any command in "$@".
. "$root/scripts/start.sh"
if $all_here; then run_all_here homework4.sh "$@"; fi
if ! $by_steps; then run_without_steps "$@"; fi

listen

# Receive an E $line, join it, and forward it. The first node is handed "E []".
receive
joined=$(say "$line" | ringctl join)
send "$joined"

# The next $line holds the full list, and so names the $coordinator.
receive
case $line in
E*)
	# We began this election, and our E is back. Announce the result.
	result=$(say "$line" | ringctl announce)
	save && report "$coordinator is the new coordinator."
	send "$result"
	;;
C*)
	save && report "$coordinator is now the coordinator."
	send "$line"
	;;
esac

finish "$@"
