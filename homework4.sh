#!/bin/sh
# Elect a coordinator on a ring of hosts, and save each node's state.
# Type it on every host in the file "nodes", in any order. See --help.
#
#   network <-> ringcat -l --route <-> ringctl node <-> take_steps
#
# ringcat carries the lines. ringctl node keeps the timers, and hands take_steps
# each line that the election waits for. scripts/node.sh joins them, and runs
# take_steps with set -e, so a step that fails ends the node.

# shellcheck disable=SC2154 # receive sets $line, and save sets $coordinator
take_steps() {
	# Receive an E line, join it, and forward it. The first node is handed "E []".
	joined=$(next_line | ringctl join --run "$RING_DIR")
	send "$joined"

	case $joined in
	*,*)
		# Another node began this election. Receive its C line, and forward that too.
		receive
		save && report "$coordinator is now the coordinator."
		send "$line"
		;;
	*)
		# Ours is the only name, so we began it. When our E is back, announce the result.
		result=$(next_line | ringctl announce --run "$RING_DIR")
		save && report "$coordinator is the new coordinator."
		send "$result"
		;;
	esac
}

# The rest is in scripts/, beside this file even if a link led here.
case $0 in /*) RING_SCRIPT=$0 ;; *) RING_SCRIPT=$PWD/$0 ;; esac
if [ -L "$RING_SCRIPT" ]; then RING_SCRIPT=$(readlink -f "$RING_SCRIPT"); fi
RING_ROOT=${RING_SCRIPT%/*}
if [ ! -f "$RING_ROOT/scripts/main.sh" ]; then
	echo "homework4.sh: the folder scripts/ is not beside this file: copy the whole project, or dist/homework4.sh from make dist" >&2
	exit 2
fi
. "$RING_ROOT/scripts/main.sh"
main "$@"
