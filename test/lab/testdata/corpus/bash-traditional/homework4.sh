#!/bin/bash
# The traditional nc. The last node of the file begins, and the ring runs
# backwards. The last line goes out in the background, after the script has ended.
port=$(<port)
me=$(hostname -s)
next=$(tac nodes nodes | grep -A 1 "^$me\." | sed -n 2p)

receive() { nc.traditional -l -p "$port"; }
send() { until printf '%s\r\n' "$1" | nc.traditional -q 0 "$next" "$port" 2>/dev/null; do sleep 0.1; done; }
save() {
	leader=$(grep -o 'ukko[0-9]*' <<<"$1" | sort -V | tail -n 1)
	echo "$(date): $me knows that the leader is $leader" >>election.log
}

if [[ $(tail -n 1 nodes) == "$me".* ]]; then
	send "ELECTION $me"
	line=$(receive)
	save "$line"
	send "DONE ${line#ELECTION }"
	receive >/dev/null
else
	line=$(receive)
	send "${line%$'\r'} $me"
	line=$(receive)
	save "$line"
	send "${line%$'\r'}" &
fi
