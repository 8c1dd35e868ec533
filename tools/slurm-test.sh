#!/bin/sh
# Start a Slurm of four nodes on pretend hosts, elect under srun, and stop it.
# Needs root, munge, slurmctld, slurmd and slurm-client.
# shellcheck disable=SC2016 # the jobs' own shells expand what is in single quotes
set -euf
root=$(cd "$(dirname "$0")/.." && pwd)
PATH=$root:$root/bin:$PATH

# Run again inside the lab, which ends the daemons when this script ends.
if [ -z "${RINGLAB:-}" ]; then
	work=$(mktemp -d)
	trap 'rm -r "$work"' EXIT
	trap 'exit 1' HUP INT TERM
	chmod 755 "$work"
	cd "$work"
	printf '%s\n' head node9 node10 gamma delta >nodes
	if ringlab up -- "$root/tools/slurm-test.sh"; then exit 0; fi
	find . -name '*.log' -exec tail -n 20 {} + >&2
	exit 1
fi
work=$PWD
mkdir job state

# No host is called node11 or node12, so those two names do not resolve.
# The NodeAddr of node11 is the second address of its host.
ringlab add-address gamma >/dev/null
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
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
WaitTime=3
NodeName=DEFAULT CPUs=2 State=UNKNOWN
NodeName=node[9-10]
NodeName=node11 NodeHostname=gamma NodeAddr=10.78.0.4
NodeName=node12 NodeHostname=delta
PartitionName=all Nodes=ALL Default=YES State=UP
CONF
echo CgroupPlugin=cgroup/v1 >cgroup.conf # which nothing above uses; v2 would want systemd

# daemon HOST COMMAND... starts a command in the background.
daemon() { ringlab on "$@" >"$1-$2.log" 2>&1 & }

mungekey --create --keyfile "$work/munge.key"
daemon head munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
	--pid-file "$work/munge.run" --seed-file "$work/munge.seed"
timeout 60 sh -c 'until [ -S munge.socket ]; do sleep 0.1; done'
daemon head slurmctld -D
for host in node9 node10 gamma delta; do daemon "$host" slurmd -D; done

# expect TITLE LINES COMMAND... runs a command in the folder "job", which has
# no nodes or port file. It must succeed, and print those lines in any order.
expect() {
	title=$1
	want=$(echo "$2" | sort)
	shift 2
	status=0
	got=$(cd job && ringlab on head timeout 120 "$@" 2>../job.log) || status=$?
	if [ "$status" != 0 ] || [ "$(echo "$got" | sort)" != "$want" ]; then
		printf 'FAIL: %s\n%s\ngave status %s and\n%s\nnot\n%s\n' "$title" "$*" "$status" "$got" "$want" >&2
		exit 1
	fi
	echo "ok: $title"
}

expect 'nodes are called at their NodeAddr' 'node12 is now the coordinator.
node12 is now the coordinator.
node12 is now the coordinator.
node12 is the new coordinator.' srun -N 4 --ntasks-per-node=1 -W 0 homework4.sh --wait 30 --require-all

expect 'every node has saved' 'node9.snapshot
node10.snapshot
node11.snapshot
node12.snapshot' ls

expect 'a step may use part of a job' 'node11 is now the coordinator.
node11 is the new coordinator.
10.78.0.4' salloc -N 4 srun -N 2 -n 2 -W 0 -w node10,node11 \
	homework4.sh --algorithm bully --coordinator-only -- sh -c 'echo "$RING_COORDINATOR_ADDRESS"'

expect 'scontrol is not needed where the names resolve' 'node10 is now the coordinator.
node10 is the new coordinator.' srun -N 2 -W 0 -w node9,node10 unshare --mount \
	sh -ec 'mount --bind /dev/null "$(command -v scontrol)"; exec homework4.sh --wait 30'

expect 'a second task on a host is warned of' 1 \
	sh -c 'srun -N 1 -n 2 -W 0 ringctl check 2>&1 | grep -c -e --ntasks-per-node=1'

# The manual's batch script runs as printed, with two tasks allotted to each
# node and a command that outlasts WaitTime.
awk '/^```/ { inside = 0 } /^#!/ { inside = 1 } inside' "$root/docs/schedulers.md" >job/batch.sh
printf '#!/bin/sh\nsleep 7 && echo "merged by $RING_SELF"\n' >job/merge-results
chmod +x job/merge-results
mkdir links
ln -s "$root/homework4.sh" links/ringrun
PATH=$work/links:$PATH
export HOME="$work"
ringctl keygen ~/.ring.key
submit='sbatch --quiet --wait --ntasks=8 --output=out "$0" && echo succeeded
	cat out >&2
	grep -o -e "merged by .*" -e warning -e "First task exited" out'

expect "the manual's batch script runs the command once" 'succeeded
merged by node12' sh -c "$submit" batch.sh

sed 's/ -W 0//' job/batch.sh >job/impatient.sh
expect 'without -W 0, WaitTime kills the command' 'First task exited' sh -c "$submit" impatient.sh

# The first copy kills its own node, which is the parent of its guard.
cat >job/moves <<'SCRIPT'
#!/bin/sh
echo "term $RING_TERM on $RING_SELF"
[ "$RING_TERM" = 1 ] || exit 0
read -r _ _ _ node _ <"/proc/$PPID/stat"
kill -KILL "$node"
sleep 100
SCRIPT
chmod +x job/moves
expect 'with --failover, the command moves when its node dies' 'term 1 on node11
term 2 on node10
srun gave 137' sh -c 'srun -N 3 -W 0 -w node9,node10,node11 homework4.sh --failover --lease 4 --quiet -- ./moves; echo "srun gave $?"'
