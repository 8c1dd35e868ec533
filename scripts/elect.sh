#!/bin/sh
# Run one node of any algorithm and snapshot mode. Options as for homework4.sh.
# shellcheck disable=SC2154 # "ringctl settings" assigns the lower-case variables
set -euf
root=$(dirname -- "$0")/..
. "$root/scripts/common.sh"

configure "$@"
eval "$settings"
if $all_here; then run_all_here scripts/elect.sh "$@"; fi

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
