#!/bin/sh
# Make a cluster on this machine, for tests and benchmarks. Needs root on Linux.
#
#   hosts.sh up DIR NAME...          a host for each name, on one switch
#   hosts.sh run DIR NAME COMMAND... run a command on a host, in this directory
#   hosts.sh unplug DIR NAME...      as if switched off: callers time out
#   hosts.sh split DIR NAME...       move these hosts to a switch of their own
#   hosts.sh down DIR
#
# A host is a network, host name and mount namespace, with no route out and no
# name server. Its /etc/hosts is DIR/NAME.hosts, which points its own name at
# 127.0.1.1 as Debian does. DIR/hosts has every address.
set -euf
verb=$1 dir=$2
shift 2

enter() {
	read -r pid _ <"$dir/$1.pid"
	shift
	exec nsenter --target "$pid" --net --uts --mount --wdns="$PWD" "$@"
}

# A sleeping process keeps the namespaces, for two hours at most.
hold() {
	unshare --net --uts --mount sh -c 'echo && exec sleep 7200' </dev/null >"$dir/ready" 2>/dev/null &
	echo "$! $2" >"$dir/$1.pid"
	read -r _ <"$dir/ready"
}

up() {
	mkdir -p "$dir"
	mkfifo "$dir/ready"
	echo 'nameserver 127.0.0.1' >"$dir/resolv.conf"
	hold .switch 0
	printf 'link add %s up type bridge mcast_snooping 0\n' switch0 switch1 >"$dir/cables"
	i=0
	for name; do
		i=$((i + 1))
		hold "$name" "$i"
		address=10.77.$((i / 256)).$((i % 256))
		mac=$(printf '02:00:00:00:%02x:%02x' $((i / 256)) $((i % 256)))
		echo "$address $name ${name%%.*}" >>"$dir/hosts"
		echo "link add port$i up master switch0 type veth peer name eth0 address $mac netns $!" >>"$dir/cables"
		# Linux shares one small ARP table among namespaces; fixed entries do not count.
		echo "neighbour add $address lladdr $mac dev eth0 nud permanent" >>"$dir/neighbours"
	done
	(enter .switch ip -batch "$dir/cables")
	# shellcheck disable=SC2094 # it is only read
	while read -r address name short; do
		printf '127.0.0.1 localhost\n127.0.1.1 %s %s\n' "$name" "$short" >"$dir/$name.hosts"
		grep -v "^$address " "$dir/hosts" >>"$dir/$name.hosts" || :
		# shellcheck disable=SC2016 # the host's shell expands them
		(enter "$name" sh -ec 'hostname "$4"
			mount --bind "$1/$3.hosts" /etc/hosts
			mount --bind "$1/resolv.conf" /etc/resolv.conf
			printf "link set %s\n" "lo up" "eth0 addrgenmode none" "eth0 up" | ip -batch -
			ip address add "$2/16" dev eth0
			ip -batch "$1/neighbours"' - "$dir" "$address" "$name" "$short")
	done <"$dir/hosts"
}

rewire() {
	how=$1
	shift
	for name; do
		read -r _ i <"$dir/$name.pid"
		echo "link set port$i $how"
	done | (enter .switch ip -batch -)
}

case $verb in
up) up "$@" ;;
run) enter "$@" ;;
unplug) rewire nomaster "$@" ;;
split) rewire 'master switch1' "$@" ;;
down)
	find "$dir" -name '*.pid' -exec cat {} + | while read -r pid _; do kill "$pid" || :; done
	rm -r "$dir"
	;;
*) echo "hosts.sh: no verb $verb" >&2 && exit 2 ;;
esac
