#!/bin/bash
# usage: redis-writer.bash ADDRESS PASSWORD PAUSE
# Add 1, 2, 3 and so on to the set "written", and print each number that is acknowledged.
trap '' PIPE
exec 4<> <(:) # nothing ever comes, so a read from it is a sleep without a process
number=0

request() { printf '%s\r\n' "$*" >&3 && read -r -t 1 -u 3 reply; }

while :; do
	# Bash would wait for minutes at an address that nobody holds.
	if ringcat -z -w 1 "$1" 6379 && exec 3<>"/dev/tcp/$1/6379" && request auth "$2"; then
		while request sadd written $((++number)) && [ "$reply" = $':1\r' ]; do
			echo "$number"
			read -r -t "$3" -u 4
		done
	fi
	read -r -t 0.1 -u 4
done
