#!/bin/sh
# The mistake: a datagram that is sent is taken to have arrived.
if [ "$(hostname)" != "$(head -n 1 nodes)" ]; then
	echo "heard $(ringcat -ul -W 1 "$(cat port)")"
	exit
fi
echo "heard $(cat rumour)"
sleep 1
for peer in $(tail -n +2 nodes); do
	ringcat -u -q 0 "$peer" "$(cat port)" <rumour
done
