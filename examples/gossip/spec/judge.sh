#!/bin/sh
# usage: judge.sh HOST...
# Each of these hosts printed the rumour, and the trace shows that it came by UDP.
rumour=$(cat given/rumour)
for host; do
	if ! grep -qx "heard $rumour" "out/$host/stdout"; then
		echo "$host did not print the rumour"
		exit 1
	fi
	if ! grep "\"node\":\"$host\"" out/trace.jsonl | grep '"event":"receive"' | grep '"protocol":"udp"' | grep -q "$rumour"; then
		echo "$host printed the rumour, but no datagram had brought it"
		exit 1
	fi
done
