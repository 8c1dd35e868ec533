#!/bin/sh
# Draw the manual's pictures into the folder $1 (default: docs/pictures).
# They come from the simulator or a stored trace, so every run gives the same bytes.
set -eu
root=$(dirname "$0")/..
out=${1:-$root/docs/pictures}
ringctl=$root/bin/ringctl

# picture NAME DRAW-OPTIONS SIM-OPTION...
picture() {
	name=$1
	options=$2
	shift 2
	# No pipe, so that a failure of either command leaves the old picture.
	trace=$("$ringctl" sim --elect highest --trace - "$@")
	# shellcheck disable=SC2086 # a list of options
	svg=$(printf '%s\n' "$trace" | "$ringctl" draw $options)
	printf '%s\n' "$svg" >"$out/$name.svg"
}

mkdir -p "$out"
svg=$("$ringctl" draw --svg --clocks lamport --only 1-10 "$root/internal/study/draw/testdata/gossip.jsonl")
printf '%s\n' "$svg" >"$out/gossip.svg"
picture ring --svg --algorithm ring --ids 3,1,4,2
picture bully '--svg --no-snapshot' --algorithm bully --ids 1,2,3,4
picture all-the-way '--svg --no-snapshot' --algorithm all-the-way --ids 3,1,4,2
picture as-far '--svg --no-snapshot' --algorithm as-far --ids 4,2,1,5,3
picture controlled-distance '--svg --no-snapshot' --algorithm controlled-distance --ids 3,7,1,8,2,6,4,5
picture chandy-lamport --svg --algorithm controlled-distance --ids 3,1,4,2 --snapshot chandy-lamport
picture controlled-distance-stages '--ring --no-snapshot' --algorithm controlled-distance --ids 3,7,1,8,2,6,4,5
picture as-far-times '--ring --no-snapshot --only 0-2' --algorithm as-far --ids 4,2,1,5,3
