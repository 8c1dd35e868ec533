#!/bin/sh
# Compare ringcat with nc.openbsd, ncat and socat over loopback, in one run.
#
# usage: bench-transfer.sh [files|pipes|keyed|callers|start|memory]...   (default: all)
#
# Each program talks to itself. They take turns, so that load on the machine
# falls on all alike, and the median round is reported. MIB (1024), ROUNDS (5)
# and PORT (9555) may be set. BEFORE may name an older ringcat, which then takes
# part in files, pipes and start. Needs Linux, openssl, hyperfine and GNU time.
# ringcat copies the last 64 MiB or so of a file, so a small MIB understates it.
set -eu

mib=${MIB:-1024} rounds=${ROUNDS:-5} port=${PORT:-9555}
plain='ringcat nc.openbsd ncat socat'
encrypting='ringcat-key ringcat-ssl ncat-ssl socat-ssl'
PATH=$(cd "$(dirname "$0")/.." && pwd)/bin:$PATH

fail() {
	printf 'bench-transfer.sh: %s\n' "$1" >&2
	exit 1
}

# Without --no-shutdown, ncat's TLS listener half-closes when its empty input
# ends. Its sender takes that for an error, and stops.
receive() {
	case $1 in
	ncat) ncat --recv-only -l 127.0.0.1 "$port" ;;
	socat) socat -u -b 262144 "TCP-LISTEN:$port,bind=127.0.0.1,reuseaddr" - ;;
	ringcat-key) ringcat --key "$work/key" -dl 127.0.0.1 "$port" ;;
	ringcat-ssl) ringcat --ssl-cert "$work/pem" --ssl-key "$work/pem" -dl 127.0.0.1 "$port" ;;
	ncat-ssl) ncat --ssl-cert "$work/pem" --ssl-key "$work/pem" --recv-only --no-shutdown -l 127.0.0.1 "$port" ;;
	socat-ssl) socat -u -b 262144 "OPENSSL-LISTEN:$port,bind=127.0.0.1,reuseaddr,cert=$work/pem,verify=0" - ;;
	*) "$1" -dl 127.0.0.1 "$port" ;;
	esac
}

# A TLS sender also reads, because closing with session tickets unread would
# reset the connection and lose the end of the data.
send() {
	case $1 in
	ncat) ncat --send-only 127.0.0.1 "$port" ;;
	socat) socat -u -b 262144 - "TCP:127.0.0.1:$port" ;;
	ringcat-key) ringcat --key "$work/key" -N 127.0.0.1 "$port" ;;
	ringcat-ssl) ringcat --ssl -N 127.0.0.1 "$port" ;;
	ncat-ssl) ncat --ssl 127.0.0.1 "$port" ;;
	socat-ssl) socat -b 262144 -t 60 - "OPENSSL:127.0.0.1:$port,verify=0" >/dev/null ;;
	*) "$1" -N 127.0.0.1 "$port" ;;
	esac
}

# A probe would use up the listener's one connection, so ask the kernel.
listening() {
	grep -q ":$(printf %04X "$port") 00000000:0000 0A" /proc/net/tcp
}

await_listener() {
	tries=0
	until listening; do
		tries=$((tries + 1))
		[ "$tries" -lt 1000 ] || fail "nothing listens on port $port"
		sleep 0.01
	done
}

# transfer PROGRAM files|pipes OUTPUT prints the nanoseconds that it took.
transfer() {
	case $2 in
	files) receive "$1" >"$3" & ;;
	pipes) receive "$1" | cat >"$3" & ;;
	esac
	await_listener
	began=$(date +%s%N)
	# shellcheck disable=SC2002 # the pipe is what is being measured
	case $2 in
	files) send "$1" <"$work/data" ;;
	pipes) cat "$work/data" | send "$1" ;;
	esac
	wait $!
	echo $(($(date +%s%N) - began))
}

median() {
	sort -g "$1" | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'
}

make_data() {
	[ -f "$work/data" ] || head -c "${mib}M" /dev/urandom >"$work/data"
}

stop_server() {
	kill "$server"
	wait "$server" 2>/dev/null || :
	server=
}

# rates files|pipes PROGRAMS PEER reports each program's rate against the peer's.
rates() {
	way=$1 programs=$2 peer=$3
	make_data
	for program in $programs; do
		transfer "$program" "$way" "$work/copy" >/dev/null
		cmp -s "$work/data" "$work/copy" || fail "$program damaged the data"
		rm -f "$work/copy" "$work/$program"
	done
	for _ in $(seq "$rounds"); do
		for program in $programs; do
			transfer "$program" "$way" /dev/null >>"$work/$program"
		done
	done
	for program in $programs; do
		awk -v name="$program" -v peer="$peer" -v mib="$mib" -v ns="$(median "$work/$program")" -v peer_ns="$(median "$work/$peer")" \
			'BEGIN { printf "  %-14s %6.0f MiB/s  %5.2fx the rate of %s\n", name, mib * 1e9 / ns, peer_ns / ns, peer }'
	done
}

download() {
	ringcat --key "$work/key" -d 127.0.0.1 "$port"
}

download_and_compare() {
	download | cmp -s - "$work/data"
}

# at_once COUNT FUNCTION prints the nanoseconds until all have ended.
at_once() {
	began=$(date +%s%N) pids=
	for _ in $(seq "$1"); do
		"$2" >/dev/null &
		pids="$pids $!"
	done
	for pid in $pids; do
		wait "$pid" || fail 'a caller did not get the whole file'
	done
	echo $(($(date +%s%N) - began))
}

callers() {
	make_data
	ringcat --key "$work/key" -lk 127.0.0.1 "$port" <"$work/data" &
	server=$!
	await_listener
	at_once 10 download_and_compare >/dev/null
	for _ in $(seq "$rounds"); do
		at_once 1 download >>"$work/1"
		at_once 10 download >>"$work/10"
	done
	stop_server
	for count in 1 10; do
		awk -v n="$count" -v mib="$mib" -v ns="$(median "$work/$count")" -v one_ns="$(median "$work/1")" \
			'BEGIN { printf "  %-14s %6.0f MiB/s  %5.2fx the rate of one\n", n " at once", n * mib * 1e9 / ns, n * one_ns / ns }'
	done
}

start() {
	ringcat -dlk 127.0.0.1 "$port" &
	server=$!
	await_listener
	for program in $plain; do
		: >"$work/$program"
	done
	for _ in $(seq $((rounds * 4))); do
		for program in $plain; do
			probe="$program -z 127.0.0.1 $port"
			[ "$program" != socat ] || probe="socat -u /dev/null TCP:127.0.0.1:$port"
			hyperfine -N --warmup 3 --runs 25 --export-csv "$work/csv" "$probe" >"$work/log" 2>&1 || fail "$(cat "$work/log")"
			awk -F, 'NR == 2 { print $4 }' "$work/csv" >>"$work/$program"
		done
	done
	stop_server
	for program in $plain; do
		awk -v name="$program" -v s="$(median "$work/$program")" -v nc="$(median "$work/nc.openbsd")" \
			'BEGIN { printf "  %-14s %6.2f ms     %5.2fx the time of nc.openbsd\n", name, s * 1000, s / nc }'
	done
}

# memory LABEL OPTION... gives both ends the options.
memory() {
	label=$1
	shift
	for size in "$mib" $((mib * 10)); do
		env time -o "$work/receiver" -f %M ringcat "$@" -dl 127.0.0.1 "$port" | wc -c >"$work/count" &
		await_listener
		head -c "${size}M" /dev/zero | env time -o "$work/sender" -f %M ringcat "$@" -N 127.0.0.1 "$port"
		wait $!
		[ "$(cat "$work/count")" -eq $((size * 1048576)) ] || fail 'ringcat lost data'
		printf '  %-5s %6d MiB: sender %d KiB, receiver %d KiB\n' "$label" "$size" "$(cat "$work/sender")" "$(cat "$work/receiver")"
	done
}

make_keys() {
	ringctl keygen "$work/key"
	openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout "$work/private" -out "$work/public" 2>"$work/log" ||
		fail "$(cat "$work/log")"
	cat "$work/private" "$work/public" >"$work/pem"
}

measure() {
	case $1 in
	files)
		echo "$mib MiB, file to socket to /dev/null:"
		rates files "$plain" nc.openbsd
		;;
	pipes)
		echo "$mib MiB, pipe to socket to pipe:"
		rates pipes "$plain" nc.openbsd
		;;
	keyed)
		echo "$mib MiB, encrypted, file to socket to /dev/null:"
		rates files "$encrypting" ncat-ssl
		echo "$mib MiB, encrypted, pipe to socket to pipe:"
		rates pipes "$encrypting" ncat-ssl
		;;
	callers)
		echo "$mib MiB, keyed, one file to each caller, all counted together:"
		callers
		;;
	start)
		echo '-z on an open port, whole process:'
		start
		;;
	memory)
		echo "ringcat's peak resident memory, pipe to socket to pipe:"
		memory plain
		memory keyed --key "$work/key"
		;;
	*) fail "\"$1\" is not one of files, pipes, keyed, callers, start and memory" ;;
	esac
}

# A call ends a receiver that is still waiting for its sender. One of the three
# kinds is the one that it wants.
clean_up() {
	[ -z "$server" ] || kill "$server" 2>/dev/null || :
	if listening; then
		ringcat -z 127.0.0.1 "$port" || :
		ringcat --ssl -z -w 1 127.0.0.1 "$port" 2>/dev/null || :
		ringcat --key "$work/key" -w 1 127.0.0.1 "$port" </dev/null 2>/dev/null || :
	fi
	rm -rf "$work"
}

main() {
	for program in $plain ringctl openssl hyperfine; do
		command -v "$program" >/dev/null || fail "$program is not installed"
	done
	! listening || fail "port $port is in use: set PORT"
	server=
	work=$(mktemp -d)
	trap clean_up EXIT
	trap 'exit 1' HUP INT TERM
	make_keys
	if [ -n "${BEFORE:-}" ]; then
		mkdir "$work/bin"
		cp "$BEFORE" "$work/bin/ringcat-before"
		PATH=$PATH:$work/bin
		plain="$plain ringcat-before"
	fi
	[ $# -gt 0 ] || set -- files pipes keyed callers start memory
	for part; do
		measure "$part"
	done
}

main "$@"
