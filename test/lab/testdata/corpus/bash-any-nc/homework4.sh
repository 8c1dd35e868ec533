# Bash with no #! line, and whichever nc is installed. It sends through
# /dev/tcp, speaks Finnish, and ends with a status of its own.
mapfile -t nodes <nodes
port=$(<port)
for i in "${!nodes[@]}"; do
	[[ ${nodes[i]%%.*} == "$HOSTNAME" ]] && place=$i
done
next=${nodes[(place + 1) % ${#nodes[@]}]}

receive() {
	if nc -h 2>&1 | grep -q 'v1\.10'; then nc -l -p "$port"; else nc -l "$port"; fi
}
send() {
	until echo "$1" 2>/dev/null >"/dev/tcp/$next/$port"; do sleep 0.1; done 2>/dev/null
}
choose() {
	best=0
	for name in $1; do
		((10#${name#ukko} > 10#${best#ukko})) && best=$name
	done
	echo "$HOSTNAME: pomo on $best" | tee "tila-$HOSTNAME.txt" >/dev/stderr
}

if ((place == 0)); then
	send "$HOSTNAME"
	names=$(receive)
	choose "$names"
	send "$names"
else
	send "$(receive) $HOSTNAME"
	names=$(receive)
	choose "$names"
	((place == ${#nodes[@]} - 1)) || send "$names"
fi
exit 3
