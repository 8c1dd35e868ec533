#!/bin/sh
# The assignment in OpenBSD nc alone. Start the first node last.
read -r port <./port
host=$(hostname)
first='' self='' next=''
while read -r name; do
	: "${first:=$name}"
	[ -z "$self" ] || : "${next:=$name}"
	[ "${name%%.*}" != "$host" ] || self=$name
done <nodes

receive() { nc -l "$port" </dev/null; }
send() { echo "$1" | nc -N "${next:-$first}" "$port"; }

save() {
	number=$(echo "$c" | grep -o '[0-9][0-9]*' | sort -n | tail -n 1)
	coordinator=$(grep "^[a-z]*$number\b" nodes)
	printf 'E="%s"\nC="%s"\ncoordinator=%s\nhostname=%s\ntime="%s"\n' \
		"$e" "$c" "$coordinator" "$host" "$(uptime)" >"$self.snapshot"
	echo "$coordinator is $1 coordinator."
}

if [ "$self" = "$first" ]; then
	send "E [$self]" &
	e=$(receive)
	c=C${e#E}
	save 'the new'
	send "$c" &
	receive >/dev/null
	wait
else
	e=$(receive)
	send "${e%]}, $self]"
	c=$(receive)
	save 'now the'
	send "$c"
fi
