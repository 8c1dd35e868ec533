#!/bin/sh
# Time the lab: hosts up and down, a ping under --delay, and a stream of datagrams.
# Needs hyperfine, iproute2, ping and python3.
#
# usage: bench-lab.sh [SECONDS [HOSTS]]   how long each stream lasts, and the size of the large lab
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
seconds=${1:-5}
large=${2:-250}
PATH=$root/bin:$PATH
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
trap 'exit 1' HUP INT TERM
cd "$work"

# The peer makes as many hosts with unshare and ip. It joins them with a bridge,
# and gives them names and addresses, but no hosts file and no processes of their own.
cat >peer.sh <<'PEER'
set -e
ip link add switch up type bridge
for i in $(seq "$1"); do
	unshare --net --uts sh -ec "hostname n$i
		ip link add eth0 up type veth peer name port$i netns $$
		ip address add 10.77.0.$i/16 dev eth0
		ip link set lo up
		nsenter --net=/proc/$$/ns/net ip link set port$i up master switch"
done
PEER

# hosts COUNT RUNS TARGET
hosts() {
	seq -f 'n%g' "$1" >nodes
	PATH=$PATH:/usr/sbin:/sbin hyperfine --shell none --style none --warmup 1 --runs "$2" --export-csv times.csv \
		'ringlab run true' "unshare --map-root-user --net sh peer.sh $1" 2>warnings || { cat warnings >&2 && exit 1; }
	awk -F , -v count="$1" -v target="$3" 'NR == 2 { lab = $4 } NR == 3 { peer = $4 }
		END { printf "%3d hosts up and down  %6.3f s (target %s s)  %.2fx unshare and ip\n", count, lab, target, lab / peer }' times.csv
}
hosts 4 20 0.3
hosts "$large" 3 10

printf '%s\n' a b >nodes
ringlab run --absent b --delay 20ms -- ping -q -c 50 -i 0.05 b >pings
awk -F / '/ rtt / { printf "ping with --delay 20ms  %.1f ms on average (target 36 to 44 ms)\n", $5; seen = 1 } END { exit !seen }' pings

# The receiver's kernel counts what arrives, so a datagram that Python is too slow
# to read is not blamed on the lab.
cat >stream.py <<'STREAM'
import os, socket, sys, time

RATE = 10_000
destination, count = sys.argv[1], RATE * int(sys.argv[2])
udp = socket.socket(type=socket.SOCK_DGRAM)
if socket.gethostname() == "a":
    udp.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
    udp.connect((destination, 5000))
    while not os.path.exists("ready"):
        time.sleep(0.01)
    began = time.monotonic()
    for number in range(count):
        if number % 10 == 0:
            time.sleep(max(0, began + number / RATE - time.monotonic()))
        udp.send(b"datagram %d" % number)
    print(count / (time.monotonic() - began), file=open("rate", "w"))
else:
    udp.bind(("", 5000))
    udp.settimeout(1)
    open("ready", "w").close()
    while True:
        try:
            udp.recv(99)
        except TimeoutError:
            if os.path.exists("rate"):
                break
    names, values = (line.split() for line in open("/proc/net/snmp") if line.startswith("Udp:"))
    counts = dict(zip(names, values))
    lost = count - int(counts["InDatagrams"]) - int(counts["RcvbufErrors"])
    print(f"{float(open('rate').read()):.0f} datagrams a second, {lost} of {count} lost (target 10000, and 0)")
STREAM

# stream DESTINATION OPTION...
stream() {
	destination=$1
	shift
	rm -f ready rate
	said=$(ringlab run "$@" -- python3 stream.py "$destination" "$seconds")
	printf 'to %-12s %-30s %s\n' "$destination" "$*" "${said#b: }"
}
stream b
stream b --delay 20ms
stream b --delay 20ms --trace trace
stream 10.77.0.255
