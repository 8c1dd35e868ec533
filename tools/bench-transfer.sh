#!/bin/sh
# Compare ringcat with nc.openbsd, ncat and socat over loopback, in one run.
#
# usage: bench-transfer.sh [files|pipes|start|memory]...   (default: all)
#
# Each program talks to itself. They take turns, so that load on the machine
# falls on all alike, and the median round is reported. MIB (1024), ROUNDS (5)
# and PORT (9555) may be set. Needs Linux, hyperfine and GNU time.
set -eu

mib=${MIB:-1024} rounds=${ROUNDS:-5} port=${PORT:-9555}
programs='ringcat nc.openbsd ncat socat'
PATH=$(cd "$(dirname "$0")/.." && pwd)/bin:$PATH

fail() {
	printf 'bench-transfer.sh: %s\n' "$1" >&2
	exit 1
}

receive() {
	case $1 in
	ncat) ncat --recv-only -l 127.0.0.1 "$port" ;;
	socat) socat -u -b 262144 "TCP-LISTEN:$port,bind=127.0.0.1,reuseaddr" - ;;
	*) "$1" -dl 127.0.0.1 "$port" ;;
	esac
}

send() {
	case $1 in
	ncat) ncat --send-only 127.0.0.1 "$port" ;;
	socat) socat -u -b 262144 - "TCP:127.0.0.1:$port" ;;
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
		[ $((tries += 1)) -lt 1000 ] || fail "nothing listens on port $port"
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

rates() {
	[ -f "$work/data" ] || head -c "${mib}M" /dev/urandom >"$work/data"
	for program in $programs; do
		transfer "$program" "$1" "$work/copy" >/dev/null
		cmp -s "$work/data" "$work/copy" || fail "$program damaged the data"
		rm -f "$work/copy" "$work/$program"
	done
	for _ in $(seq "$rounds"); do
		for program in $programs; do
			transfer "$program" "$1" /dev/null >>"$work/$program"
		done
	done
	for program in $programs; do
		awk -v name="$program" -v mib="$mib" -v ns="$(median "$work/$program")" -v nc="$(median "$work/nc.openbsd")" \
			'BEGIN { printf "  %-11s %6.0f MiB/s  %5.2fx the rate of nc.openbsd\n", name, mib * 1e9 / ns, nc / ns }'
	done
}

start() {
	ringcat -dlk 127.0.0.1 "$port" &
	server=$!
	await_listener
	for program in $programs; do
		: >"$work/$program"
	done
	for _ in $(seq $((rounds * 4))); do
		for program in $programs; do
			probe="$program -z 127.0.0.1 $port"
			[ "$program" != socat ] || probe="socat -u /dev/null TCP:127.0.0.1:$port"
			hyperfine -N --warmup 3 --runs 25 --export-csv "$work/csv" "$probe" >"$work/log" 2>&1 || fail "$(cat "$work/log")"
			awk -F, 'NR == 2 { print $4 }' "$work/csv" >>"$work/$program"
		done
	done
	kill "$server"
	wait "$server" 2>/dev/null || :
	server=
	for program in $programs; do
		awk -v name="$program" -v s="$(median "$work/$program")" -v nc="$(median "$work/nc.openbsd")" \
			'BEGIN { printf "  %-11s %6.2f ms     %5.2fx the time of nc.openbsd\n", name, s * 1000, s / nc }'
	done
}

memory() {
	for size in "$mib" $((mib * 10)); do
		env time -o "$work/receiver" -f %M ringcat -dl 127.0.0.1 "$port" | wc -c >"$work/count" &
		await_listener
		head -c "${size}M" /dev/zero | env time -o "$work/sender" -f %M ringcat -N 127.0.0.1 "$port"
		wait $!
		[ "$(cat "$work/count")" -eq $((size * 1048576)) ] || fail 'ringcat lost data'
		printf '  %6d MiB: sender %d KiB, receiver %d KiB\n' "$size" "$(cat "$work/sender")" "$(cat "$work/receiver")"
	done
}

main() {
	for program in $programs hyperfine; do
		command -v "$program" >/dev/null || fail "$program is not installed"
	done
	! listening || fail "port $port is in use: set PORT"
	server=
	work=$(mktemp -d)
	# A call ends a receiver that is still waiting for its sender.
	trap 'kill $server 2>/dev/null || ringcat -z 127.0.0.1 "$port" || :; rm -rf "$work"' EXIT
	trap 'exit 1' HUP INT TERM
	[ $# -gt 0 ] || set -- files pipes start memory
	for part; do
		case $part in
		files) echo "$mib MiB, file to socket to /dev/null:" && rates files ;;
		pipes) echo "$mib MiB, pipe to socket to pipe:" && rates pipes ;;
		start) echo '-z on an open port, whole process:' && start ;;
		memory) echo "ringcat's peak resident memory, pipe to socket to pipe:" && memory ;;
		*) fail "\"$part\" is not one of files, pipes, start and memory" ;;
		esac
	done
}

main "$@"
