#!/bin/sh
# Elect the host with the highest number. One lap of the ring collects the
# names, and a second lap tells them to everybody.
set -eu
read -r port <./port
self=$(hostname -f)
first=$(head -n 1 nodes)
next=$(cat nodes nodes | grep -Fx -A 1 "$self" | sed -n 2p)

receive() { nc.openbsd -dl "$port"; }
send() { until echo "$1" | nc.openbsd -N -w 1 "$next" "$port"; do sleep 0.2; done; }

decide() {
	coordinator=$(echo "$1" | tr ' ' '\n' | sort -V | tail -n 1)
	echo "coordinator=$coordinator" >"$self.snapshot"
	echo "$coordinator is now the coordinator."
}

if [ "$self" = "$first" ]; then
	send "$self"
	names=$(receive)
	send "$names"
	names=$(receive)
else
	send "$(receive) $self"
	names=$(receive)
	send "$names"
fi
decide "$names"
