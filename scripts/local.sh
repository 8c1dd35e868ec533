# --local: run every node on this machine. The operands are the script that is
# one node, and then the command, if any.
# shellcheck shell=sh
# shellcheck disable=SC2154 # start.sh lists the variables

node_script=$root/$1
shift
set -- -- "$@"
if $allow_any; then set -- --allow-any "$@"; fi
if $coordinator_only; then set -- --coordinator-only "$@"; fi

# run_node OPERAND... runs the node called $name, and records its status.
run_node() {
	as_caller "$use_nodes; export RING_SELF=$name RING_PROGRAM=$name" sh "$node_script" "$@" 5<&- &
	node=$!
	{ read -r _ <&5 || kill "$node"; } >/dev/null 2>&1 & # descriptor 5 ends when this script does
	watcher=$!
	status=0
	wait "$node" 2>/dev/null || status=$?
	kill "$watcher" 2>/dev/null || :
	wait "$watcher" 2>/dev/null || :
	say "$status" >"$scratch/$name.status"
}

label() {
	while IFS= read -r line || [ -n "$line" ]; do
		say "$name: $line" 2>/dev/null || die 1 "cannot write to stdout"
	done
}

# The ports stay ours until descriptor 4 is closed.
# shellcheck disable=SC2094 # they are FIFOs, opened as start_loop does
exec 4<>"$scratch/requests" 5<"$scratch/requests" 6<>"$scratch/answers" 7<"$scratch/answers"
ringctl loopback --hold <&5 >&6 4>&- &
exec 6>&-
names=
while read -r name place <&7 || exit 1; [ -n "$name" ]; do
	say "$name $place"
	names="$names $name"
done >"$scratch/local"
mv "$scratch/local" "$scratch/nodes"

if [ ! -w . ]; then
	mkdir "$scratch.snapshots"
	cd "$scratch.snapshots" || exit 1
fi

jobs=
for name in $names; do
	(
		exec 4>&- 7<&-
		# A command that is kept running may never end, so its output cannot wait.
		if $failover; then run_node "$@" | label; else run_node "$@" >"$scratch/$name.out"; fi
	) &
	jobs="$jobs$! "
done

# Each node's output, in the order of the file. The status is the first failure's.
status=0
for name in $names; do
	wait "${jobs%% *}" || :
	jobs=${jobs#* }
	if [ "$status" -eq 0 ]; then read -r status <"$scratch/$name.status" || exit 1; fi
	$failover || label <"$scratch/$name.out"
done
$quiet || note "the snapshots are in $PWD"
exit "$status"
