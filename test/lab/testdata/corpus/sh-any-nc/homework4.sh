#!/bin/sh
# The assignment as recommended, with whichever nc is installed.
port=$(cat port)
self=$(hostname -f)
first=$(head -n 1 nodes)
next=$(grep -A 1 -x "$self" nodes | sed -n 2p)
next=${next:-$first}

case $(nc -h 2>&1) in
*OpenBSD*) listen='-l' close='-N' ;;
*Ncat*) listen='--recv-only -l' close='--send-only' ;;
*) listen='-l -p' close='-q 0' ;;
esac

# shellcheck disable=SC2086 # it may be two options
receive() { nc $listen "$port"; }
# shellcheck disable=SC2086 # likewise
try() { echo "$1" | nc $close "$next" "$port" 2>/dev/null; }
send() { until try "$1"; do sleep 0.1; done; }

save() {
	coordinator=$(echo "$c" | grep -o 'ukko[a-z0-9.]*' | sort -k 1.5n | tail -n 1)
	printf 'E="%s"\nC="%s"\ncoordinator=%s\nhostname=%s\ntime="%s"\n' \
		"$e" "$c" "$coordinator" "$(hostname)" "$(uptime)" >"$self.snapshot"
	echo "$coordinator is $1 coordinator."
}

if [ "$self" = "$first" ]; then
	send "E [$self]"
	e=$(receive)
	c=C${e#E}
	save 'the new'
	send "$c"
	receive >/dev/null
else
	e=$(receive)
	send "${e%]}, $self]"
	c=$(receive)
	save 'now the'
	send "$c"
fi
