#!/bin/sh -e
# A whole job. On each host: ./homework4.sh --job NAME -- ./redis-job.sh
redis() { redis-cli -e -h "$RING_COORDINATOR_ADDRESS" -p 6400 "$@"; }

# The coordinator starts a server, and tells its password to whoever holds the key.
if [ "$RING_ROLE" = coordinator ]; then
	password=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
	echo "requirepass $password" | redis-server - --port 6400 --save '' >/dev/null & server=$!
	ringcat -z --retry 30 localhost 6400
	SECRET=$password ringcat -lk --key "$RING_KEY" --job "$RING_JOB" -c 'printenv SECRET' 6401 &
	trap 'kill $server $!' EXIT
fi
REDISCLI_AUTH=$(ringcat --key "$RING_KEY" --job "$RING_JOB" --retry 60 "$RING_COORDINATOR_ADDRESS" 6401 </dev/null)
export REDISCLI_AUTH

# The barrier: the last node to arrive releases them all.
[ "$(redis incr arrived)" -lt "$RING_SIZE" ] || redis -r "$RING_SIZE" rpush released yes >/dev/null
redis blpop released 0 >/dev/null

# Each node does its share of the work, and the coordinator gathers the results.
redis rpush results "$RING_SELF squares $RING_RANK: $((RING_RANK * RING_RANK))" >/dev/null
[ "$RING_ROLE" != coordinator ] || redis -r "$RING_SIZE" blpop results 0 | grep -vx results | sort
