#!/bin/sh
# Start a Slurm of four nodes on pretend hosts, elect under srun, and stop it.
# Needs root, munge, slurmctld, slurmd, slurm-client, openmpi-bin and mpich.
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
export XDG_CONFIG_HOME="$work" # for the default key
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
KillOnBadExit=1
MessageTimeout=5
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

# Open MPI's step leaves out the first host, and MPICH gives every host that one's SLURMD_NODENAME.
cat >job/launch.sh <<'SCRIPT'
#!/bin/sh
"$@" homework4.sh --wait 30 --require-all --quiet -- sh -c 'echo "$RING_SELF of $RING_SIZE"'
SCRIPT
for launcher in 'mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --map-by ppr:1:node' 'mpiexec.hydra -ppn 1'; do
	expect "${launcher%% *} starts one ring" 'node9 of 4
node10 of 4
node11 of 4
node12 of 4' sh -c "sbatch --quiet --wait -N 4 --output=out launch.sh $launcher; cat out >&2; grep ' of 4$' out"
done

# The manual's batch scripts run as printed. The first has two tasks allotted to
# each node, and a command that outlasts WaitTime.
awk '/^```/ { inside = 0 } /^#!/ { inside = 1; n++ } inside { print >"job/batch" n ".sh" }' "$root/docs/schedulers.md"
printf '#!/bin/sh\nsleep 7 && echo "merged by $RING_SELF"\n' >job/merge-results
chmod +x job/merge-results
mkdir links
ln -s "$root/homework4.sh" links/ringrun
PATH=$work/links:$PATH
submit='sbatch --quiet --wait --ntasks=8 --output=out "$0" && echo succeeded
	cat out >&2
	grep -o -e "merged by .*" -e warning -e "First task exited" out'

expect "the manual's batch script runs the command once" 'succeeded
merged by node12' sh -c "$submit" batch1.sh

sed 's/ -W 0//' job/batch1.sh >job/impatient.sh
expect 'without -W 0, WaitTime kills the command' 'First task exited' sh -c "$submit" impatient.sh

# The service says where it runs whenever it is asked.
cat >job/serve <<'SCRIPT'
#!/bin/sh
while :; do
	if rm question 2>/dev/null; then echo "$RING_SELF" >answer; fi
	sleep 0.2
done
SCRIPT
chmod +x job/serve
ask='rm -f answer; touch question; until [ -s answer ]; do sleep 0.2; done; cat answer'
expect 'with --failover, the command starts' node12 \
	env RING_LEASE=4 sh -c "sbatch --quiet --nodes=4 --output=out batch2.sh; $ask"

# Slurm marks a lost node down by itself, but only after five minutes.
ringlab crash delta
expect 'it moves when its host dies' node11 sh -c "$ask"
expect 'it goes on when Slurm marks that host down' 'RUNNING
node11' sh -c "scontrol update nodename=node12 state=down reason=test
	until grep -q -i 'node.fail' out; do sleep 0.2; done; sleep 3; squeue -h -o %T; $ask"
