#!/bin/sh
# Time ringlab: hosts up and down, and a class of sound submissions graded.
# Needs hyperfine, iproute2, python3 and the three netcats.
#
# usage: bench-lab.sh [SUBMISSIONS]
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
class=${1:-60}
PATH=$root/bin:$PATH
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
trap 'exit 1' HUP INT TERM
cd "$work"

# The peer makes as many hosts with unshare and ip. It joins them with a bridge,
# and gives them names and addresses, but no hosts file and no processes of their own.
cat >peer.sh <<'PEER'
set -e
ip link add switch up type bridge
for i in $(seq "$1"); do
	unshare --net --uts sh -ec "hostname n$i
		ip link add eth0 up type veth peer name port$i netns $$
		ip address add 10.77.0.$i/16 dev eth0
		ip link set lo up
		nsenter --net=/proc/$$/ns/net ip link set port$i up master switch"
done
PEER

# hosts COUNT RUNS TARGET
hosts() {
	seq -f 'n%g' "$1" >nodes
	PATH=$PATH:/usr/sbin:/sbin hyperfine --shell none --style none --warmup 1 --runs "$2" --export-csv times.csv \
		'ringlab run true' "unshare --map-root-user --net sh peer.sh $1" 2>warnings || { cat warnings >&2 && exit 1; }
	awk -F , -v count="$1" -v target="$3" 'NR == 2 { lab = $4 } NR == 3 { peer = $4 }
		END { printf "%3d hosts up and down  %6.3f s (target %s s)  %.2fx unshare and ip\n", count, lab, target, lab / peer }' times.csv
}
hosts 4 20 0.3
hosts 250 3 10

# The class takes the submissions of the corpus in turn.
mkdir class
made=0
while [ "$made" -lt "$class" ]; do
	for submission in "$root"/test/lab/testdata/corpus/*/; do
		[ "$made" -lt "$class" ] || break
		made=$((made + 1))
		cp -RL "$submission" "class/$made-$(basename "$submission")"
	done
done
began=$(date +%s)
ringlab grade class/* >grades || { grep -A 3 ': fail$' grades >&2 && exit 1; }
echo "$(grep -c ': pass$' grades) of $class submissions pass, graded in $(($(date +%s) - began)) s (target for 60: 180 s)"
