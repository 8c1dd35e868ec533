# --local: run every node on this machine. The operands are the script that is
# one node, and then the command, if any.
# shellcheck shell=sh
# shellcheck disable=SC2154,SC2034 # the variables are shared with common.sh

# run_as SCRIPT COMMAND... becomes another script, with the same options.
run_as() {
	other=$1
	shift
	set -- -- "$@"
	if $allow_any; then set -- --allow-any "$@"; fi
	if $coordinator_only; then set -- --coordinator-only "$@"; fi
	become sh "$root/$other" "$@"
}

make_scratch loop ports

# The ports stay ours until descriptor 4 is closed.
ringctl loopback --hold <"$scratch/loop" >"$scratch/ports" &
exec 4>"$scratch/loop" 5<"$scratch/ports"
waited=$!
names=
while read -r name endpoint <&5 || exit 1; [ -n "$name" ]; do
	say "$name $endpoint"
	names="$names $name"
done >"$scratch/nodes"
export RING_NODES="$scratch/nodes"

if [ ! -w . ]; then
	mkdir "$scratch.snapshots"
	cd "$scratch.snapshots" || exit 1
fi

for name in $names; do
	# In a subshell of its own, run_as has nothing of ours to clean up.
	(
		export RING_SELF="$name" RING_PROGRAM="$name"
		own_nothing
		run_as "$@"
	) >"$scratch/$name.out" 4>&- 5<&- &
	jobs="$jobs$! "
done
waited=$!

# Each node's output, in the order of the file. The status is the first failure's.
status=0
for name in $names; do
	wait "${jobs%% *}" && ended=0 || ended=$?
	jobs=${jobs#* }
	[ "$status" -ne 0 ] || status=$ended
	while IFS= read -r line || [ -n "$line" ]; do say "$name: $line"; done <"$scratch/$name.out"
done
note "the snapshots are in $PWD"
exit "$status"
