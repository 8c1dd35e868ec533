#!/bin/sh
# Draw the manual's pictures into the folder $1 (default: docs/pictures).
# They come from the simulator, so every run gives the same bytes.
set -eu
root=$(dirname "$0")/..
out=${1:-$root/docs/pictures}
ringctl=$root/bin/ringctl

# picture NAME SIM-OPTION...
picture() {
	name=$1
	shift
	# No pipe, so that a failure of either command leaves the old picture.
	trace=$("$ringctl" sim --elect highest --trace - "$@")
	svg=$(printf '%s\n' "$trace" | "$ringctl" draw --svg)
	printf '%s\n' "$svg" >"$out/$name.svg"
}

mkdir -p "$out"
picture ring --algorithm ring --ids 3,1,4,2
picture bully --algorithm bully --ids 1,2,3,4
picture all-the-way --algorithm all-the-way --ids 3,1,4,2
picture as-far --algorithm as-far --ids 4,2,1,5,3
picture controlled-distance --algorithm controlled-distance --ids 3,7,1,8,2,6,4,5
picture chandy-lamport --algorithm controlled-distance --ids 3,1,4,2 --snapshot chandy-lamport
