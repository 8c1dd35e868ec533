#!/bin/sh
# Make the folder that runs without Go, as archives or under a prefix.
#
#   dist.sh archives [DIR]     for each of $PLATFORMS, with SHA256SUMS; needs GNU tar
#   dist.sh install PREFIX [DESTDIR]
#   dist.sh uninstall PREFIX [DESTDIR]
set -eu
cd "$(dirname "$0")/.."
umask 022

# stage DIR copies all but the programs.
stage() {
	mkdir -p "$1/bin" "$1/scripts"
	cp -R homework4.sh nodes port README.md docs man completions "$1/"
	for script in common ring loop local elect; do cp "scripts/$script.sh" "$1/scripts/"; done
	chmod -R u+w,go-w,a+rX "$1"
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
		GOOS=${platform%-*} GOARCH=${platform#*-} tools/build.sh "$work/$name/bin"
		stage "$work/$name"
		"${TAR:-tar}" -C "$work" --sort=name --mtime="@$stamp" --owner=0 --group=0 --numeric-owner --format=ustar \
			-cf "$work/$name.tar" "$name"
		gzip -n <"$work/$name.tar" >"$out/$name.tar.gz"
		set -- "$@" "$name.tar.gz"
	done
	(cd "$out" && sha256sum "$@" | tee SHA256SUMS)
}

# links lists where each installed file is expected, and the way from there to it.
links() {
	for file in homework4.sh bin/ringcat bin/ringctl; do
		echo "bin/${file##*/} ../lib/ringcat/$file"
	done
	for name in homework4.sh ringcat ringctl; do
		case $name in ringcat) completion=ringcat ;; *) completion=ringctl ;; esac
		echo "share/man/man1/$name.1 ../../../lib/ringcat/man/$name.1"
		echo "share/bash-completion/completions/$name ../../../lib/ringcat/completions/$completion.bash"
	done
	for name in _ringcat _ringctl; do
		echo "share/zsh/site-functions/$name ../../../lib/ringcat/completions/$name"
	done
}

uninstall() {
	links | while read -r link _; do rm -f "$prefix/$link"; done
	rm -rf "$prefix/lib/ringcat"
}

install() {
	uninstall
	stage "$prefix/lib/ringcat"
	cp bin/ringcat bin/ringctl "$prefix/lib/ringcat/bin/"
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
