#!/bin/bash
# Chang and Roberts's algorithm over ncat, with one connection for all of a
# node's lines. They hold bare numbers, and the state is JSON in the home directory.
port=$(<port)
me=$((10#${HOSTNAME#ukko}))
next=$(cat nodes nodes | grep -A 1 "^$HOSTNAME\." | sed -n 2p)

exec 3< <(ncat -l --recv-only "$port")
until exec 4>"/dev/tcp/$next/$port"; do sleep 0.1; done 2>/dev/null

save() { echo "{\"node\": $me, \"leader\": $1}" >~/"state-$me.json"; }

echo "id $me" >&4
while read -r word number <&3; do
	if [[ $word == notify ]]; then
		((number == me)) && break
		save "$number"
		echo "notify $number" >&4
		break
	elif ((number == me)); then
		save "$me"
		echo "notify $me" >&4
	elif ((number > me)); then
		echo "id $number" >&4
	fi
done
