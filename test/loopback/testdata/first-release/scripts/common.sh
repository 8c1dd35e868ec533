# What homework4.sh and elect.sh share: finding the programs, the options,
# cleaning up, and the command. The caller sets $root, the top of this folder.
# shellcheck shell=sh
# shellcheck disable=SC2154,SC2034 # the caller evals $settings, which assigns the lower-case variables

case $root in /*) ;; *) root=$PWD/$root ;; esac
export RING_PROGRAM="${RING_PROGRAM:-${0##*/}}" # how messages begin
saved=true

# What clean_up is to remove and to end. The latest job is ended too, unless it is $waited.
own_nothing() { scratch='' jobs='' standby='' waited=${!:-}; }
own_nothing

say() { printf '%s\n' "$@"; }
note() { say "$RING_PROGRAM: $1" >&2; }

die() {
	note "$2"
	exit "$1"
}

# configure leaves sh in $settings, for the caller to eval: a function cannot
# set its caller's operands.
configure() {
	for signal in HUP INT PIPE TERM; do
		# shellcheck disable=SC2064 # each trap names its own signal
		trap "clean_up; trap - EXIT $signal; kill -$signal $$; exit 1" "$signal"
	done
	trap clean_up EXIT # last: with this trap alone, mksh answers TERM with status 0
	find_programs
	settings=$(ringctl settings "$@") || exit
}

find_programs() {
	case $root in *:*) die 2 "cannot run from $root: PATH has no way to hold a colon" ;; esac
	if [ -f "$root/go.mod" ] && out_of_date; then
		if command -v go >/dev/null; then
			note "building ringcat and ringctl"
			sh "$root/scripts/build.sh" >&2 &
			await || note "the build failed"
		elif [ -f "$root/bin/ringctl" ]; then
			note "bin/ is older than the source, and this host has no Go to rebuild it"
		fi
	fi
	PATH=$root/bin:$PATH
	if [ -f "$root/bin/ringctl" ]; then
		[ -x "$root/bin/ringctl" ] || die 2 "$root/bin/ringctl may not be run: try chmod +x, or a file system without noexec"
		ringctl --version >/dev/null 2>&1 ||
			die 2 "the programs in $root/bin were built for another platform than this $(uname -sm): use the archive for it"
	elif ! command -v ringctl >/dev/null || ! command -v ringcat >/dev/null; then
		die 2 "ringcat and ringctl are neither in $root/bin nor on PATH: install Go, or use an archive from make dist"
	fi
}

out_of_date() {
	[ ! -f "$root/bin/ringcat" ] || [ ! -f "$root/bin/ringctl" ] ||
		[ -n "$(find "$root/cmd" "$root/internal" "$root/go.mod" -newer "$root/bin/ringctl" \
			\( -name '*.go' ! -name '*_test.go' -o -name go.mod \))" ]
}

# await gives the status of the job just started. Slow commands run this way
# because a signal interrupts "wait", but not a command in the foreground.
await() {
	set -- 0
	wait "$!" || set -- "$?"
	waited=$!
	return "$1"
}

# make_scratch FIFO... makes a private folder with these FIFOs in it, and the
# list of the hosts that the listener is to hear.
make_scratch() {
	{ mkdir -m 700 "$scratch" && (cd "$scratch" && exec mkfifo "$@") && say "${callers-}" >"$scratch/callers"; } 2>/dev/null ||
		die 1 "cannot write in ${scratch%/*}, which is full or read-only: set TMPDIR to another folder"
}

# listener OPTION... becomes ringcat. Its first line says that it listens.
listener() {
	if $allow_any; then set -- "$@" --allow-any; fi
	exec ringcat -l "$@" --allow-file "$scratch/callers" --ready-fd 3 ${address:+"$address"} "$port" 3>&1
}

clean_up() {
	[ "${!:-}" = "$waited" ] || jobs="$jobs $!"
	jobs=$jobs${standby:+ $standby}
	if [ -d "$scratch" ]; then rm -rf "$scratch"; fi
	# A shell can lose a signal just after it forks. But each job then opens a
	# scratch file or reads from us, so it has either got past that moment or must fail.
	# shellcheck disable=SC2086 # a list of process ids
	[ -z "$jobs" ] || kill $jobs 2>/dev/null || :
	exec 4>&- 5<&- 6>&- 7<&-
	wait 2>/dev/null
	own_nothing
}

# become COMMAND... leaves nothing of this script behind.
become() {
	clean_up
	trap - EXIT HUP INT PIPE TERM
	exec "$@"
}

run_all_here() {
	. "$root/scripts/local.sh"
}

# finish COMMAND... ends a node that knows the $coordinator.
finish() {
	$saved || exit 1
	[ "$#" -gt 0 ] || exit 0
	outcome=$(ringctl outcome "$coordinator")
	eval "$outcome"
	if $coordinator_only && [ "$RING_ROLE" != coordinator ]; then exit 0; fi
	command -v -- "$1" >/dev/null || [ -e "$1" ] || die 127 "$1: command not found"
	unset RING_PROGRAM
	become "$@"
}
