# One node of any algorithm and snapshot mode. The operands are the command, if any.
# shellcheck shell=sh
# shellcheck disable=SC2154 # the variables are shared with common.sh
#
# homework4.sh reads this file in and does not exec elect.sh, because every
# shell can drop a signal that comes between its last command and an exec.

make_scratch heard loop
# A command needs the coordinator's name, so then the sentence comes by us.
if [ "$#" -gt 0 ]; then exec 4>"$scratch/sentence"; else exec 4>&1; fi

# The classic netcat loop: ringcat carries the lines, and ringctl decides.
# It is two jobs, because bash hangs if a trap runs between a pipeline's forks.
listener --route -w "$hop" >"$scratch/heard" <"$scratch/loop" &
jobs=$!
{ read -r _ && exec ringctl node; } 3>&4 <"$scratch/heard" >"$scratch/loop" &
await || exit 1
wait "$jobs" || : # ringcat follows at the end of its input
jobs=

if [ "$#" -gt 0 ]; then
	read -r coordinator sentence <"$scratch/sentence"
	say "$coordinator $sentence"
fi
finish "$@"
