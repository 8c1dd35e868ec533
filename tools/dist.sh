#!/bin/sh
# Make the folder that runs without Go, as archives or under a prefix.
#
#   dist.sh archives [DIR]     for each of $PLATFORMS, with SHA256SUMS and, for
#                              linux-amd64, the one-file homework4.sh; needs GNU tar
#   dist.sh install PREFIX [DESTDIR]
#   dist.sh uninstall PREFIX [DESTDIR]
set -eu
cd "$(dirname "$0")/.."
umask 022

# programs_for SYSTEM lists the programs that run there.
programs_for() {
	echo ringcat ringctl ringlead
	case $1 in [Ll]inux) echo ringlab ;; esac
}

# stage DIR copies all but the programs.
stage() {
	mkdir -p "$1/bin"
	cp -R homework4.sh scripts nodes port README.md CHANGELOG.md docs examples man completions "$1/"
	chmod -R u+w,go-w,a+rX "$1"
}

# pack FILE OPERAND... writes FILE.gz, with the same bytes whoever runs it and whenever.
pack() {
	"${TAR:-tar}" --sort=name --mtime="@$stamp" --owner=0 --group=0 --numeric-owner --format=ustar -cf "$@"
	gzip -n "$1"
}

archives() {
	mkdir -p "$1"
	out=$(cd "$1" && pwd)
	work=$(mktemp -d)
	trap 'rm -r "$work"' EXIT
	trap 'exit 1' HUP INT TERM
	stamp=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || echo 0)}
	set --
	for platform in ${PLATFORMS:-linux-amd64 linux-arm64 darwin-arm64}; do
		name=ringcat-$platform
		# shellcheck disable=SC2046 # a list of names
		GOOS=${platform%-*} GOARCH=${platform#*-} tools/build.sh "$work/$name/bin" $(programs_for "${platform%-*}")
		stage "$work/$name"
		pack "$work/$name.tar" -C "$work" "$name"
		mv "$work/$name.tar.gz" "$out/"
		set -- "$@" "$name.tar.gz"
		if [ "$platform" = linux-amd64 ]; then
			pack "$work/programs.tar" -C "$work/$name" bin/ringcat bin/ringctl bin/ringlead
			tools/one-file.sh "$work/programs.tar.gz" >"$out/homework4.sh"
			chmod 755 "$out/homework4.sh"
			set -- "$@" homework4.sh
		fi
	done
	(cd "$out" && sha256sum "$@" | tee SHA256SUMS)
}

# links lists where each installed file is expected, and the way from there to it.
links() {
	kit=lib/ringcat
	for name in homework4.sh ringrun; do
		echo "bin/$name ../$kit/homework4.sh"
		echo "share/man/man1/$name.1 ../../../$kit/man/homework4.sh.1"
	done
	for name in $(programs_for "$(uname -s)"); do
		echo "bin/$name ../$kit/bin/$name"
	done
	for page in man/ring*.1; do
		echo "share/man/man1/${page#man/} ../../../$kit/$page"
	done
	for name in homework4.sh ringrun $(programs_for "$(uname -s)"); do
		echo "share/bash-completion/completions/$name ../../../$kit/completions/ringcat.bash"
	done
	echo "share/zsh/site-functions/_ringcat ../../../$kit/completions/_ringcat"
}

uninstall() {
	[ -d "$prefix/lib/ringcat" ] || return 0
	# Whichever release made them, our links are those that lead into the kit.
	find "$prefix/bin" "$prefix/share/man/man1" "$prefix/share/bash-completion" "$prefix/share/zsh" \
		-type l -lname '*../lib/ringcat/*' -exec rm {} +
	rm -rf "$prefix/lib/ringcat"
}

install() {
	uninstall
	stage "$prefix/lib/ringcat"
	for program in $(programs_for "$(uname -s)"); do cp "bin/$program" "$prefix/lib/ringcat/bin/"; done
	chmod 755 "$prefix/lib/ringcat/bin/"*
	links | while read -r link target; do
		mkdir -p "$prefix/${link%/*}"
		ln -s "$target" "$prefix/$link"
	done
}

case $1 in
archives) archives "${2:-dist}" ;;
install | uninstall)
	# Not every shell expands the ~ in PREFIX=~/x.
	case ${2:?PREFIX is empty} in \~ | \~/*) prefix=${3-}$HOME${2#?} ;; *) prefix=${3-}$2 ;; esac
	"$1"
	;;
*) echo "dist.sh: no verb $1" >&2 && exit 2 ;;
esac
