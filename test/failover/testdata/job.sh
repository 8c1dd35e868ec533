#!/bin/sh
# A command that is hard to stop, and that shows if two copies of it ever run.
# It lasts until the file "finish" appears, and exits with the status in it.
export term="${RING_TERM:-0}"
host=$(uname -n)
export host

# Every descendant inherits the lock, so it is free only when all of them are dead.
exec 9>>lock
flock -n 9 || echo "$term $host" >>overlaps
echo "$term $host $(date +%s.%N)" >>starts

# shellcheck disable=SC2016 # the inner shells expand it
export log_the_time='trap "" TERM; while :; do echo "$term $host $(date +%s.%N)" >>log; sleep 0.1; done'
if [ "${1:-}" != obedient ]; then
	# A grandchild that ignores TERM, and another that is an orphan in a session of its own.
	sh -c 'sh -c "$log_the_time" & wait' &
	(setsid sh -c "$log_the_time" &)
fi

until [ -s finish ]; do sleep 0.1; done
exit "$(cat finish)"
