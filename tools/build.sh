#!/bin/sh
# Build static programs into a folder.
#
#   build.sh [FOLDER [PROGRAM...]]   an absolute path; by default bin, and every program
#
# Hosts that share the checkout may all run this at once. Each builds in a
# folder of its own and then links the results, so nobody runs half a program.
set -eu
cd "$(dirname "$0")/.."
out=${1:-$PWD/bin}
[ "$#" -eq 0 ] || shift
version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}

packages=
for program; do packages="$packages ./cmd/$program"; done

private=$out/.build.$(uname -n).$$
compiler=
trap 'kill $compiler 2>/dev/null || :; wait; rm -rf "$private"' EXIT
trap 'exit 1' HUP INT TERM
mkdir -p "$private/new"

# shellcheck disable=SC2086 # a list of packages
GOTMPDIR=$private CGO_ENABLED=0 go build -trimpath -buildvcs=false -o "$private/new/" \
	-ldflags "-s -w -X ringcat/internal/common/arg.Version=$version" ${packages:-./cmd/...} &
compiler=$!
wait "$compiler"
compiler=

# A copy starts about a tenth faster than the file that the linker wrote, which
# Linux keeps in small pages.
cp -R "$private/new" "$private/copied"

# On NFS a program that is replaced crashes on the hosts that are running it. So
# the first build to finish is kept, and a later one replaces it only if it differs.
for new in "$private"/copied/*; do
	old=$out/${new##*/}
	if ln "$new" "$old" 2>/dev/null; then continue; fi
	if cmp -s "$new" "$old" && touch "$old" 2>/dev/null; then continue; fi
	mv -f "$new" "$old"
done
