#!/bin/sh
# Run the tests on instrumented programs, and print how much of each package ran.
# A process that a signal kills counts for nothing. The profile is left in cover.out.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM

# The scripts run the programs in bin/, so the instrumented ones go in a copy.
chmod 755 "$work"
mkdir "$work/copy"
mkdir -m 777 "$work/counts"
tar -C "$root" -cf - --exclude=./.git --exclude=./bin --exclude=./dist . | tar -C "$work/copy" -xf -
cd "$work/copy"
GOFLAGS=-cover tools/build.sh

status=0
go test -count=1 -cover ./cmd/... ./internal/... -args -test.gocoverdir="$work/counts" >"$work/log" || status=$?
GOCOVERDIR=$work/counts go test -count=1 -parallel 6 -timeout 30m ./test/... >>"$work/log" || status=$?
[ "$status" -eq 0 ] || cat "$work/log" >&2

go tool covdata percent -i="$work/counts"
go tool covdata textfmt -i="$work/counts" -o "$root/cover.out"
go tool cover -func="$root/cover.out" | tail -n 1
exit "$status"
