#!/bin/sh
# Print homework4.sh as one file: the scripts as text, and then the programs.
#
#   one-file.sh PROGRAMS.tar.gz
# shellcheck disable=SC2016 # what is printed here is expanded when it runs
set -eu
cd "$(dirname "$0")/.."
programs=$1
scripts=$(echo homework4.sh scripts/*.sh)
# shellcheck disable=SC2086 # a list of files
digest=$(cat $scripts "$programs" | sha256sum | cut -c1-16)

cat <<'END'
#!/bin/sh
# Elect a coordinator on a ring of hosts, and save each node's state.
# Type it on every host in the file "nodes", in any order. See --help.
#
# This one file holds the scripts, which follow, and after them their programs
# for Linux on x86-64. Copy it as a binary file. Its first run unpacks it into
# ~/.cache/ringcat, and every run then starts the homework4.sh that is there.

write_scripts() {
END
for script in $scripts; do
	echo "cat >$script <<'END_OF_SCRIPT' || return"
	cat "$script"
	printf 'END_OF_SCRIPT\n\n'
done
printf '}\n\ndigest() { echo %s; }\n' "$digest"
cat <<'END'

# unpack_in CACHE prints the path of the script there. Hosts that share a home may
# do this at once: each unpacks apart, and the first to rename its folder wins.
unpack_in() (
	umask 077
	mkdir -p "$1" && [ -O "$1" ] && [ ! -L "$1" ] || exit
	kit=$1/$(digest)
	if [ ! -d "$kit" ]; then
		private=$(mktemp -d "$1/unpacking.XXXXXX") || exit
		trap 'rm -rf "$private"' EXIT
		trap 'exit 1' HUP INT TERM
		LC_ALL=C sed '1,/^# The programs follow\.$/d' <"$0" | tar -xzf - -C "$private" --no-same-owner || exit
		(cd "$private" && mkdir scripts && write_scripts) || exit
		mv -T "$private" "$kit"
	fi
	[ -x "$kit/bin/ringctl" ] && echo "$kit/homework4.sh"
)

unpack() {
	[ -n "${XDG_CACHE_HOME:-$HOME}" ] && unpack_in "${XDG_CACHE_HOME:-$HOME/.cache}/ringcat" 2>/dev/null && return
	unpack_in "${TMPDIR:-/tmp}/ringcat-cache-$(id -u)" && return
	echo "homework4.sh: cannot unpack: this file is damaged, or both ~/.cache and ${TMPDIR:-/tmp} are full, noexec or not yours" >&2
}

# No variable is set out here, so the caller's all stay as they are.
set -- "$(unpack)" "$@"
[ -n "$1" ] || exit 2
RING_PROGRAM=${RING_PROGRAM:-${0##*/}} exec sh "$@"
# The programs follow.
END
cat "$programs"
