#!/bin/sh
# A Redis primary and its replica, under --failover. See docs/redis.md.
#
#   redis-failover.sh start   be this host's node
#   redis-failover.sh ready   succeed if this host's replica could take over now
#
# The primary is the node's command, so there are never two. The replica is a
# second server, on the same data and another port. Two keys travel with the data:
#
#   failover:primary  is "TERM NAME", of the last primary that wrote this data.
#   failover:paired   is the primary's promise to take no write without its
#                     replica. It expires if the replica stops following.
set -u
# shellcheck source=/dev/null # the user writes it
. ./settings
: "${address:?}" "${device:?}" "${password:?}"
lease=${lease:-3}
promise=$((5 * lease)) # longer than it takes to replace a primary that hangs
export REDISCLI_AUTH="$password"

say() { echo "redis-failover: $*" >&2; }

# ask talks to a server. Its status is 124 if the server hangs.
ask() { timeout --foreground "$lease" redis-cli -e "$@" 2>/dev/null; }
primary() { ask -s data/primary.sock "$@"; }
replica() { ask -s data/replica.sock "$@"; }

# serve ROLE OPTION... becomes a server. The lock keeps the data to one at a time.
serve() {
	role=$1
	shift
	exec flock --no-fork --wait "$lease" data/lock redis-server - --unixsocket "$role.sock" "$@" >/dev/null <<-END
		$([ ! -e redis.conf ] || cat redis.conf)
		dir data
		logfile redis.log
		daemonize no
		requirepass "$password"
		masterauth "$password"
		appendonly yes
		appendfsync always
		save ""
		repl-diskless-sync-delay 0
		min-replicas-max-lag 2
		shutdown-timeout $promise
	END
}

replica_runs() { replica info server >/dev/null; }

# A replica starts by following this host's own primary, which cannot be running.
start_replica() {
	if replica_runs; then return; fi
	serve replica --port 6380 --replicaof 127.0.0.1 6379 &
	until replica ping >/dev/null || ! kill -0 $! 2>/dev/null; do sleep 0.05; done
}

# A server refuses to end until it has saved what it was sent.
stop_replica() {
	while replica_runs; do
		replica shutdown || sleep 0.05
	done
}

# replication FIELD prints a field of the replica's state.
replication() { replica info replication | tr -d '\r' | sed -n "s/^$1://p"; }

# is_heir succeeds if the primary's promise covers the replica: it has followed
# since it started, and the promise holds even if the clocks are a second apart.
is_heir() {
	[ "$(replication master_link_down_since_seconds)" != -1 ] &&
		left=$(replica ttl failover:paired) && [ "$left" -gt 1 ]
}

# history_of HOST prints the "TERM NAME" of a replica's data. Data from before
# the first start ranks above no data, and ties with any other such data.
history_of() {
	last=$(ask -h "$1" -p 6380 get failover:primary) || return
	keys=$(ask -h "$1" -p 6380 dbsize) || return
	if [ "$keys" -eq 0 ]; then echo "0 $RING_SELF"; else echo "${last:-1 unknown}"; fi
}

# has_newest_data compares with the other host. Its status is 2 if that does not answer.
has_newest_data() {
	ours=$(history_of 127.0.0.1) || return 2
	verdict=2
	for host in $(ringlead status up 2>/dev/null | tr , ' '); do
		[ "$host" != "$RING_SELF" ] || continue
		theirs=$(history_of "$host") || continue
		# Of two copies from one term, the primary's own is the newer.
		[ "${ours% *}" -gt "${theirs% *}" ] || [ "$ours" = "${theirs% *} $RING_SELF" ] || return 1
		verdict=0
	done
	return "$verdict"
}

# await_right_to_serve fails if serving this host's data would lose the other's.
await_right_to_serve() {
	say "checking that this host has the newest data; to serve it regardless, create $PWD/force"
	until rm force 2>/dev/null; do
		start_replica
		has_newest_data
		case $? in
		0) return 0 ;;
		1) return 1 ;;
		esac
		sleep 0.5
	done
}

sign_data() { primary set failover:primary "$RING_TERM $RING_SELF" >/dev/null; }

# keep_promise renews the promise while the replica follows, and lets the primary
# write alone once it has expired.
keep_promise() {
	while sleep 1; do
		if primary info replication | grep -q 'state=online.*lag=[01][^0-9]'; then
			primary >/dev/null <<-END
				multi
				config set min-replicas-to-write 1
				set failover:paired yes ex $promise
				set failover:primary "$RING_TERM $RING_SELF"
				exec
			END
		elif [ "$(primary exists failover:paired)" = 0 ]; then
			primary config set min-replicas-to-write 0 >/dev/null
			sign_data # again, in case a client has flushed it
		fi
	done
}

# The server has had TERM too. It takes no more writes, and ends once its replica
# has them all. One that hangs must die while the promise still holds.
await_primary_end() {
	primary ping >/dev/null
	[ $? -ne 124 ] || kill -KILL "$server"
	wait "$server"
	exit
}

run_primary() {
	if is_heir; then
		inherited=true
	elif await_right_to_serve; then
		inherited=false
	else
		say "the other host has newer data, so this one will not serve"
		exit 1
	fi
	stop_replica

	# The port stays shut until the data says whose it is.
	serve primary --port 0 &
	server=$!
	trap await_primary_end TERM
	until sign_data; do
		kill -0 "$server" 2>/dev/null || exit 1
		sleep 0.05
	done
	# A promise that this host made in an earlier term still binds it.
	if "$inherited"; then primary del failover:paired >/dev/null; fi
	paired=$(primary exists failover:paired) || exit 1
	primary config set min-replicas-to-write "$paired" port 6379 >/dev/null || exit 1
	keep_promise &
	wait "$server"
}

# A replica that has ended is no heir, so its primary need not keep the promise.
retire_replica() {
	followed=$(replication master_host)
	stop_replica
	[ -n "$followed" ] && flock --wait 1 data/lock true || return 0
	printf '%s\n' 'config set min-replicas-to-write 0' 'del failover:paired' | ask -h "$followed" >/dev/null || true
}

on_change() {
	if [ "$RING_ROLE" = coordinator ]; then
		ip address replace "$address/32" dev "$device" || exit
		arping -q -U -c 3 -I "$device" "$address" &
		return
	fi
	ip address flush to "$address/32"
	if [ "$RING_ROLE" = follower ]; then
		start_replica
		until replica replicaof "$RING_COORDINATOR_ADDRESS" 6379 >/dev/null; do
			replica_runs || exit 1
			sleep 0.1 # it is loading
		done
	else
		retire_replica
	fi
}

case ${1:-} in
start)
	mkdir -p data && chmod go= data settings || exit 2
	exec ringrun --failover --restart --lease "$lease" --check './redis-failover.sh check' \
		--on-change './redis-failover.sh on-change' -- ./redis-failover.sh primary
	;;
ready) [ "$(replication master_link_status)" = up ] && is_heir ;;
primary) run_primary ;;
check) ask ping ;;
on-change) on_change ;;
*)
	say "usage: redis-failover.sh start | ready"
	exit 2
	;;
esac
