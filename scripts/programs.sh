# Finding the programs, and building them if this is a checkout.
# shellcheck shell=sh

# find_programs PROGRAM... puts them on PATH, or says why it cannot.
find_programs() {
	case $RING_ROOT in *:*) die 2 "cannot run from $RING_ROOT: PATH has no way to hold a colon" ;; esac
	if [ -f "$RING_ROOT/go.mod" ] && out_of_date "$@"; then build "$@"; fi
	case $PATH in "$RING_ROOT/bin":*) ;; *) export PATH="$RING_ROOT/bin:$PATH" ;; esac
	while [ "$#" -gt 0 ]; do
		if [ -f "$RING_ROOT/bin/$1" ] && [ ! -x "$RING_ROOT/bin/$1" ]; then
			die 2 "$RING_ROOT/bin/$1 may not be run: try chmod +x, or a file system without noexec"
		fi
		command -v "$1" >/dev/null || die 2 "$1 is neither in $RING_ROOT/bin nor on PATH: $(how_to_get_programs)"
		shift
	done
}

# out_of_date PROGRAM [PROGRAM]. A build makes both together, so they are of one age.
out_of_date() {
	[ -f "$RING_ROOT/bin/$1" ] && [ -f "$RING_ROOT/bin/${2:-$1}" ] || return 0
	# This find fails if it finds a newer file. No script runs the lab's code.
	! LC_ALL=C find "$RING_ROOT/cmd" "$RING_ROOT/internal" "$RING_ROOT/go.mod" \( -name lab -o -name testdata \) -prune -o \
		\( -name '*.go' ! -name '*_test.go' -o -name go.mod \) -newer "$RING_ROOT/bin/$1" -exec false {} +
}

build() {
	if command -v go >/dev/null; then
		$RING_HUSH || note "building $1${2:+ and $2}"
		sh "$RING_ROOT/tools/build.sh" "$RING_ROOT/bin" "$@" >&2 || note "the build failed"
	elif [ -f "$RING_ROOT/bin/$1" ]; then
		note "bin/ is older than the source, and this host has no Go to rebuild it"
	fi
}

how_to_get_programs() {
	if [ ! -f "$RING_ROOT/go.mod" ]; then
		say "use an archive from make dist"
		return
	fi
	while read -r word version && [ "$word" != go ]; do :; done <"$RING_ROOT/go.mod"
	if installed=$(cd / && go version 2>/dev/null); then
		say "building needs Go $version or later, and this host has ${installed#go version }; or use an archive from make dist"
	else
		say "install Go $version or later, or use an archive from make dist"
	fi
}

# shellcheck disable=SC3045 # dash, bash, mksh and busybox all have ulimit -v
why_it_cannot_start() {
	said=$("$1" --version 2>&1)
	status=$?
	limit=$(ulimit -v 2>/dev/null) || limit=unlimited
	case $said in *'fatal error'* | *'runtime: '* | *'runtime/'*) crashed=true ;; *) crashed=false ;; esac
	if [ "$status" -gt 128 ]; then crashed=true; fi

	if ! $crashed; then
		say "the programs in $RING_ROOT/bin were built for another platform than this $(uname -sm): use the archive for it"
	elif [ "$limit" != unlimited ]; then
		say "$1 cannot start within ulimit -v $limit: a Go program reserves, but does not use, up to 1.5 GiB of addresses"
	else
		say "$1 cannot start on this host, perhaps for a limit that ulimit -a shows: run $1 --version to see why"
	fi
}
