#!/bin/sh
# Time elections on ringlab's hosts, beside a tight script of plain nc.
# Needs netcat-openbsd.
#
# usage: [ALGORITHMS=LIST] bench-elect.sh [HOSTS [ROUNDS]]
#
# A run lasts from the first node's start to the last exit; the others are
# already listening. Its messages are the connections that the hosts accepted.
set -euf
root=$(cd "$(dirname "$0")/.." && pwd)
size=${1:-32} rounds=${2:-15}
PATH=$root/bin:$PATH

# The script first makes the hosts, and then runs itself among them.
if [ -z "${RINGLAB:-}" ]; then
	work=$(mktemp -d)
	trap 'rm -r "$work"' EXIT
	trap 'exit 1' HUP INT TERM
	cd "$work"
	# Distinct numbers, in no order.
	awk -v n="$size" 'BEGIN { for (i = 1; i <= n; i++) print "ukko" 100 + i * 389 % 887 ".cluster.example" }' >nodes
	echo 50001 >port # C351 in /proc
	ringctl keygen key
	# Only a checkout looks for source that is newer than its programs.
	mkdir bin installed
	cp -R "$root/homework4.sh" "$root/scripts" "$root/bin" installed
	ln -s "$(command -v nc.openbsd)" bin/nc
	PATH=$work/bin:$PATH ringlab up -- "$root/tools/bench-elect.sh" "$@"
	exit
fi
first=$(head -n 1 nodes) others=$(tail -n +2 nodes) winner=$(sort nodes | tail -n 1)

# A process that stays on each host shows its sockets in /proc. Entering its
# namespaces with nsenter adds less to a timed run than starting ringlab would.
mkdir hosts
for name in "$first" $others; do
	# shellcheck disable=SC2016 # the host's shell expands it
	ringlab on "$name" sh -c 'sleep 7200 >/dev/null & echo $!' >"hosts/$name.pid"
done

on() {
	read -r pid <"hosts/$1.pid"
	shift
	nsenter --target "$pid" --net --uts --mount --wdns="$PWD" "$@"
}

accepted() {
	for name in "$first" $others; do
		read -r pid <"hosts/$name.pid"
		cat "/proc/$pid/net/snmp"
	done | awk '/^Tcp: [0-9]/ { sum += $7 } END { print sum }'
}

# measure LABEL COMMAND...
measure() {
	label=$1
	shift
	before=$(accepted)
	: >said
	for name in $others; do on "$name" "$@" >>said 2>/dev/null & done
	for name in $others; do
		read -r pid <"hosts/$name.pid"
		until grep -qs ':C351 0*:0000 0A' "/proc/$pid/net/tcp" "/proc/$pid/net/tcp6" || [ -s said ]; do sleep 0.05; done
	done
	sleep 1.2 # for them to do all they can without the first
	began=$(date +%s%N)
	on "$first" "$@" >>said
	wait
	ended=$(date +%s%N)
	[ "$(grep -c "^$winner is " said)" = "$size" ] || { echo "$label: the nodes do not agree" >&2 && exit 1; }
	echo "$label $(((ended - began) / 1000)) $(($(accepted) - before))" >>results
}

algorithms=${ALGORITHMS-bully all-the-way as-far controlled-distance}
for _ in $(seq "$rounds"); do
	measure nc sh "$root/docs/tutorial/1-plain.sh"
	measure homework4.sh "$root/homework4.sh"
	measure installed installed/homework4.sh
	measure keyed "$root/homework4.sh" --key key --job bench
	for algorithm in $algorithms; do
		measure "$algorithm" "$root/homework4.sh" --algorithm "$algorithm"
	done
done

median() { awk -v label="$1" -v field="$2" '$1 == label { print $field }' results | sort -n | sed -n "$(((rounds + 1) / 2))p"; }
echo "$size hosts, medians of $rounds rounds"
for label in nc homework4.sh installed keyed $algorithms; do
	echo "$label $(median "$label" 2) $(median nc 2) $(median homework4.sh 2) $(median "$label" 3)"
done | awk '{ printf "%-20s %7.1f ms %5.2fx nc %5.2fx homework4.sh %6d messages\n", $1, $2 / 1000, $2 / $3, $2 / $4, $5 }'
