#!/bin/sh
# A host that knows the rumour tells all the others, again and again.
port=$(cat port)
if [ "$(hostname)" = "$(head -n 1 nodes)" ]; then
	rumour=$(cat rumour)
else
	rumour=$(ringcat -ul -W 1 "$port")
fi
echo "heard $rumour"

while :; do
	while read -r peer; do
		echo "$rumour" | ringcat -u -q 0 "$peer" "$port" 2>/dev/null
	done <nodes
	sleep 0.3
done
