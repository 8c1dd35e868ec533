#!/bin/sh
# The mistake: a host that hears the rumour keeps it to itself.
if [ "$(hostname)" = "$(head -n 1 nodes)" ]; then
	echo "heard $(cat rumour)"
	while sleep 0.3; do
		for peer in $(tail -n +2 nodes); do
			ringcat -u -q 0 "$peer" "$(cat port)" <rumour 2>/dev/null
		done
	done
fi
echo "heard $(ringcat -ul -W 1 "$(cat port)")"
