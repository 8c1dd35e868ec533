# One node of any algorithm and snapshot mode. The operands are the command, if any.
# shellcheck shell=sh
# shellcheck disable=SC2154 # the variables are shared with common.sh
#
# homework4.sh reads this file in and does not exec elect.sh, because every
# shell can drop a signal that comes between its last command and an exec.

make_scratch loop
# A command needs the coordinator's name, so then the sentence comes by us.
if [ "$#" -gt 0 ]; then exec 4>"$scratch/sentence"; else exec 4>&1; fi

# The classic netcat loop: ringcat carries the lines, and ringctl decides.
# shellcheck disable=SC2094 # the loop is a FIFO
listener --route -w "$hop" <"$scratch/loop" | { read -r _ && exec ringctl node; } 3>&4 >"$scratch/loop" &
await || exit 1

if [ "$#" -gt 0 ]; then
	read -r coordinator sentence <"$scratch/sentence"
	say "$coordinator $sentence"
fi
finish "$@"
