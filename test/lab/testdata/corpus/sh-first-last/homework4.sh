#!/bin/sh
# OpenBSD nc, and no retries: start the first node last. The lines carry only
# the best name so far. Each host uses the same path in its own /tmp.
read -r port <./port
me=$(hostname)
next=$(cat nodes nodes | grep -A 1 "^$me\." | sed -n 2p)

mkfifo /tmp/inbox || exit
nc.openbsd -dlk "$port" >/tmp/inbox &
listener=$!
exec </tmp/inbox

send() { echo "$*" | nc.openbsd -N "$next" "$port"; }

if head -n 1 nodes | grep -q "^$me\."; then
	until nc.openbsd -z localhost "$port"; do sleep 0.05; done
	send best "$me"
	read -r _ best
	send chosen "$best"
	read -r _
else
	read -r _ best
	if [ "${me#ukko}" -gt "${best#ukko}" ]; then best=$me; fi
	send best "$best"
	read -r _ best
	send chosen "$best"
fi
printf 'number=%s\nresult=%s\n' "${me#ukko}" "${best#ukko}" >"checkpoint.$$"
kill "$listener"
