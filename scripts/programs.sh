# Finding the programs, and building them if this is a checkout.
# shellcheck shell=sh
# shellcheck disable=SC2154 # start.sh lists the variables

# find_programs PROGRAM... puts them on PATH, or says why it cannot.
find_programs() {
	case $root in *:*) die 2 "cannot run from $root: PATH has no way to hold a colon" ;; esac
	if [ -f "$root/go.mod" ] && out_of_date "$@"; then build "$@"; fi
	case $PATH in "$root/bin":*) ;; *) PATH=$root/bin:$PATH ;; esac
	for program; do
		if [ -f "$root/bin/$program" ] && [ ! -x "$root/bin/$program" ]; then
			die 2 "$root/bin/$program may not be run: try chmod +x, or a file system without noexec"
		fi
		command -v "$program" >/dev/null ||
			die 2 "$program is neither in $root/bin nor on PATH: $(how_to_get_programs)"
	done
	"$program" --version >/dev/null 2>&1 || die 2 "$(why_it_cannot_start "$program")"
}

# A build makes its programs together, so the last one's age is theirs.
out_of_date() {
	for program; do
		[ -f "$root/bin/$program" ] || return 0
	done
	[ -n "$(find "$root/cmd" "$root/internal" "$root/go.mod" -newer "$root/bin/$program" \
		\( -name '*.go' ! -name '*_test.go' -o -name go.mod \))" ]
}

build() {
	if ! command -v go >/dev/null; then
		if [ -f "$root/bin/$1" ]; then note "bin/ is older than the source, and this host has no Go to rebuild it"; fi
		return
	fi
	$quiet || note "building $1${2:+ and $2}"
	sh "$root/tools/build.sh" "$root/bin" "$@" >&2 || note "the build failed"
}

how_to_get_programs() {
	if [ ! -f "$root/go.mod" ]; then
		say "use an archive from make dist"
		return
	fi
	while read -r word version && [ "$word" != go ]; do :; done <"$root/go.mod"
	if installed=$(cd / && go version 2>/dev/null); then
		say "building needs Go $version or later, and this host has ${installed#go version }; or use an archive from make dist"
	else
		say "install Go $version or later, or use an archive from make dist"
	fi
}

# shellcheck disable=SC3045 # dash, bash, mksh and busybox all have ulimit -v
why_it_cannot_start() {
	status=0
	said=$("$1" --version 2>&1) || status=$?
	limit=$(ulimit -v 2>/dev/null) || limit=unlimited
	case $said in *'fatal error'* | *'runtime: '* | *'runtime/'*) crashed=true ;; *) crashed=false ;; esac
	if [ "$status" -gt 128 ]; then crashed=true; fi

	if ! $crashed; then
		say "the programs in $root/bin were built for another platform than this $(uname -sm): use the archive for it"
	elif [ "$limit" != unlimited ]; then
		say "$1 cannot start within ulimit -v $limit: a Go program reserves, but does not use, up to 1.5 GiB of addresses"
	else
		say "$1 cannot start on this host, perhaps for a limit that ulimit -a shows: run $1 --version to see why"
	fi
}
