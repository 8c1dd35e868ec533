# A run from start to end: set up, hold the election, and become the command.
#
# This shell hands the command the caller's variables and descriptors. So it sets
# no variable but PATH and a few that begin with RING_, and the election runs in
# a subshell.
# shellcheck shell=sh

. "$RING_ROOT/scripts/programs.sh"
. "$RING_ROOT/scripts/node.sh"

say() { printf '%s\n' "$@"; }
note() { say "${RING_PROGRAM:-${0##*/}}: $1" >&2 || :; }

# die STATUS MESSAGE
die() {
	note "$2"
	exit "$1"
}

# is_set SETTING tests for a file in the run directory.
is_set() { [ -e "$RING_DIR/$1" ]; }

main() {
	RING_DIR=
	trap 'end_by HUP' HUP
	trap 'end_by INT' INT
	trap 'end_by TERM' TERM
	trap clean_up EXIT # last: with this trap alone, mksh answers TERM with status 0

	# A build comes before the options can be checked, but --quiet covers it too.
	case " $* " in *' --quiet '*) RING_HUSH=true ;; *) RING_HUSH=false ;; esac
	find_programs ringcat ringctl
	case ${1-} in
	--complete) shift && become ringctl --complete setup "$@" ;; # for a shell's Tab key
	--run) RING_DIR=$2 ;; # a node of --local, whose folder is ready
	*) set_up "$@" ;;
	esac

	# Keep only the command, which is the last words.
	read -r RING_WORDS <"$RING_DIR/command-length" || exit 1
	shift $(($# - RING_WORDS))

	if is_set failover; then find_programs ringlead; fi
	if is_set local; then become ringctl local "$RING_DIR" "$RING_SCRIPT" -- "$@"; fi
	if is_set failover; then become ringlead node "$RING_DIR" -- "$@"; fi
	hold_election 8<>"$RING_DIR/notes" 9<>"$RING_DIR/lifeline"
	if [ "$#" -gt 0 ]; then become ringctl exec "$RING_DIR" -- "$@"; fi
	trap - EXIT HUP INT TERM # ringctl node has removed the run directory
}

# set_up OPTION... has ringctl check the options, and make the run directory.
set_up() {
	heed_signals
	# shellcheck disable=SC2006 # bash 5.2 drops a trap that comes while it parses $(...)
	RING_SAID=`exec ringctl setup "${TMPDIR:-/tmp}/ringcat.$$.XXXXXX" --program "${RING_PROGRAM:-${0##*/}}" "$@" 2>&1`
	case $? in
	0) RING_DIR=$RING_SAID ;;
	3) answer ;;
	*) fail_to_set_up "$?" ;;
	esac
	if is_set warnings; then cat "$RING_DIR/warnings" >&2; fi
}

# answer prints what ringctl has said to --help or --version.
answer() {
	say "$RING_SAID" 2>/dev/null || die 1 "cannot write to stdout"
	exit 0
}

# fail_to_set_up STATUS
fail_to_set_up() {
	ringctl --version >/dev/null 2>&1 || die 2 "$(why_it_cannot_start ringctl)"
	say "$RING_SAID" >&2
	exit "$1"
}

# hold_election returns only if this node has decided and saved. ringctl node reads
# the lifeline, and ends as soon as descriptor 9 is closed, even if by a KILL.
hold_election() {
	heed_signals
	{ exec 9>&- && run_node; } & # without exec, the shell would keep a copy of 9
	wait "$!" && return
	cat <&8 >&2 # what --quiet has held back
	exit 1
}

# bash can overlook a signal as a substitution ends or a wait begins, but not if its
# last command was wait. We have no children yet, so this one returns at once.
heed_signals() { wait; }

# become PROGRAM... replaces this shell. The program removes the run directory.
become() {
	trap - EXIT HUP INT TERM
	exec "$@"
}

clean_up() {
	exec 9>&-
	wait || wait # in bash, the signal that led here can cut the first one short
	# A signal may have come before set_up could look at ringctl's answer.
	case ${RING_SAID-} in "${TMPDIR:-/tmp}/ringcat.$$."*) rm -rf "$RING_SAID" ;; esac
}

# end_by SIGNAL cleans up, and then lets the signal take its course.
end_by() {
	clean_up
	trap - EXIT "$1"
	kill -s "$1" "$$"
	exit 1
}
