#!/bin/sh
# Start a Slurm of three nodes in namespaces, elect under srun, and stop it.
# Needs root, iproute2, munge, slurmctld, slurmd and slurm-client.
set -euf
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
daemons=
stop() {
	[ "$1" = 0 ] || find "$work" -name '*.log' -exec tail -n 20 {} + >&2
	# shellcheck disable=SC2086 # a list of process ids
	kill $daemons || :
	wait
	"$root/tools/hosts.sh" down "$work/hosts"
	rm -r "$work"
}
trap 'stop $?' EXIT
trap 'exit 1' HUP INT TERM
chmod 755 "$work"
cd "$work"
mkdir job state

"$root/tools/hosts.sh" up "$work/hosts" head node9 node10 node11
on() { "$root/tools/hosts.sh" run "$work/hosts" "$@"; }
daemon() {
	"$root/tools/hosts.sh" run "$work/hosts" "$@" >"$1-$2.log" 2>&1 &
	daemons="$daemons $!"
}
eventually() { timeout 60 sh -c 'until "$@" >/dev/null 2>&1; do sleep 0.1; done' - "$@"; }

export SLURM_CONF="$work/slurm.conf"
cat >"$SLURM_CONF" <<CONF
ClusterName=ringcat
SlurmctldHost=head(10.77.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool-%n
SlurmctldPidFile=$work/slurmctld.run
SlurmdPidFile=$work/slurmd-%n.run
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
NodeName=node[9-11] CPUs=1 State=UNKNOWN
PartitionName=all Nodes=ALL Default=YES State=UP
CONF
echo CgroupPlugin=cgroup/v1 >cgroup.conf # which nothing above uses; v2 would want systemd

mungekey --create --keyfile "$work/munge.key"
daemon head munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
	--pid-file "$work/munge.run" --seed-file "$work/munge.seed"
eventually test -S munge.socket
daemon head slurmctld -D
for node in node9 node10 node11; do daemon "$node" slurmd -D; done

# expect TEXT COMMAND... runs a command in the empty folder "job".
expect() {
	want=$1
	shift
	got=$(cd job && on head timeout 120 "$@")
	[ "$(echo "$got" | sort)" = "$want" ] || { printf '%s\ngave\n%s\nnot\n%s\n' "$*" "$got" "$want" >&2 && exit 1; }
	echo "ok: $*"
}

expect 'node11 is now the coordinator.
node11 is now the coordinator.
node11 is the new coordinator.' srun -N 3 "$root/homework4.sh"
expect 'node10.snapshot
node11.snapshot
node9.snapshot' ls

# A step may use only some of the job's nodes.
expect 'node10
node10 is now the coordinator.
node10 is the new coordinator.' salloc -N 3 srun -N 2 -n 2 -w node9,node10 "$root/homework4.sh" --algorithm bully --coordinator-only -- hostname
