# Read the options, and the other scripts. The caller has set $root, the top of
# this folder, and $caller_environment.
#
# "ringctl setup" checks the options, leaves the command in "$@", and sets these:
#
#   all_here, allow_any, coordinator_only, quiet, failover
#                  true or false: --local, and the options of those names
#   by_steps       true for the assignment's algorithm and snapshot mode
#   options        sh that exports PATH, and each typed option as its RING_* variable
#   use_nodes      sh that points the programs at $scratch/nodes, and names this node
#   nodes          the ring, from whichever source, as the text of a nodes file
#   scratch        the name of a temporary folder, not yet made
#   outcome        a file in it for the command's variables; empty without a command
#
# and, unless all nodes run here:
#
#   address, port  where it listens; an empty address means every one
#   hop, key, job, call_from, callers
#                  the values of ringcat's options; empty for one not needed
#
# shellcheck shell=sh
# shellcheck disable=SC2154 # see above

case $root in /*) ;; *) root=$PWD/$root ;; esac
export RING_PROGRAM="${RING_PROGRAM:-${0##*/}}" # how messages begin

say() { printf '%s\n' "$@"; }
note() { say "$RING_PROGRAM: $1" >&2 || :; }

# die STATUS MESSAGE
die() {
	note "$2"
	exit "$1"
}

run_all_here() {
	. "$root/scripts/local.sh"
}

. "$root/scripts/programs.sh"
. "$root/scripts/scratch.sh"
. "$root/scripts/node.sh"
. "$root/scripts/command.sh"

scratch= # none yet, whatever the caller's environment holds
end_on_signals

# A build comes before the options can be checked, but --quiet covers it too.
case " $* " in *' --quiet '*) quiet=true ;; *) quiet=false ;; esac
find_programs ringcat ringctl
settings=$(ringctl setup "$@") || exit
eval "$settings"
if $failover; then find_programs ringlead; fi

# The nodes may have come from a pipe, so every later program reads our copy.
make_scratch
eval "$options"
eval "$use_nodes"
