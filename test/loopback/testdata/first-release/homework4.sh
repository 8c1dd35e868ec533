#!/bin/sh
# Elect a coordinator on a ring of hosts, and save each node's state.
# Type it on every host in the file "nodes", in any order. See --help.
# shellcheck disable=SC2154 # "ringctl settings" assigns the lower-case variables
set -euf

# The rest is in scripts/, beside this file even if a link led here.
script=$0
while [ -L "$script" ]; do
	listing=$(ls -ld -- "$script")
	target=${listing#*"$script -> "}
	case $target in /*) script=$target ;; *) script=$(dirname -- "$script")/$target ;; esac
done
root=$(dirname -- "$script")
. "$root/scripts/common.sh"
. "$root/scripts/ring.sh"

configure "$@"
eval "$settings"
if $all_here; then run_all_here homework4.sh "$@"; fi
if ! $by_steps; then . "$root/scripts/loop.sh"; fi

listen

# Receive. The first node has nobody to wait for, and starts from an empty list.
line='E []'
$first || receive

# Join, and forward.
received=$line
joined=$(say "$received" | ringctl join)
send "$joined"

# Whatever comes next holds the full list, and so names the $coordinator.
receive

if [ "$received" = 'E []' ]; then
	# We began this election, and our E is back. Announce it, if it has a majority.
	result=$(say "$line" | ringctl announce)
	save "$line" "$result" && say "$coordinator is the new coordinator."
	send "$result"
	receive || : # the C that has been round; the decision stands without it
else
	# This is the C. Save, and forward.
	save "$received" "$line" && say "$coordinator is now the coordinator."
	send "$line"
fi

finish "$@"
