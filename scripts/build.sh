#!/bin/sh
# Build static ringcat and ringctl into the folder $1 (an absolute path; default: bin).
#
# Hosts that share the checkout may all run this at once. Each builds in a
# folder of its own and renames the results, so nobody runs half a program.
set -eu
cd "$(dirname "$0")/.."
out=${1:-$PWD/bin}
version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}

private=$out/.build.$(uname -n).$$
compiler=
trap 'kill $compiler 2>/dev/null || :; wait; rm -rf "$private"' EXIT
trap 'exit 1' HUP INT TERM
mkdir -p "$private"

GOTMPDIR=$private CGO_ENABLED=0 go build -trimpath -buildvcs=false -o "$private/" \
	-ldflags "-s -w -X ringcat/internal/arg.Version=$version" ./cmd/... &
compiler=$!
wait "$compiler"
compiler=
mv -f "$private/ringcat" "$private/ringctl" "$out/"
