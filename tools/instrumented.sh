#!/bin/sh
# Run tests on instrumented programs, so that what subprocesses execute counts too.
#
#   instrumented.sh race    fail if Go's race detector reports anything; needs a C compiler
#   instrumented.sh cover   print how much of each package ran, and write cover.out
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM

# The scripts run the programs in bin/, so the instrumented ones go in a copy.
chmod 755 "$work"
mkdir "$work/copy"
mkdir -m 777 "$work/reports"
tar -C "$root" -cf - --exclude=./.git --exclude=./bin --exclude=./dist . | tar -C "$work/copy" -xf -
cd "$work/copy"
status=0

# Tests that measure memory are left out, since the detector takes much of its own.
race() {
	export GORACE="log_path=$work/reports/race atexit_sleep_ms=0"
	go test -race -trimpath ./internal/netcat/... ./internal/failover/... ./internal/lab/... \
		./internal/election/snapshot -short || status=$?
	go build -race -trimpath -o bin/ ./cmd/...
	go test -count=1 -parallel 4 ./test/stories -run 'TestStories/(ringcat-|script-(algorithms|jobs|local))' || status=$?
	go test -count=1 -parallel 4 ./test/loopback -run 'TestRunsBackToBack|TestBullyWinner' || status=$?
	if [ -n "$(ls "$work/reports")" ]; then
		cat "$work"/reports/* >&2
		status=1
	fi
}

# A process that a signal kills counts for nothing. ringlab is not counted, since
# its hosts cannot see the reports' folder, and Go would say so in their output.
cover() {
	GOFLAGS=-cover tools/build.sh
	tools/build.sh "$PWD/bin" ringlab
	packages=$(go list ./cmd/... ./internal/... | grep -v -e /ringlab -e /internal/lab)
	# shellcheck disable=SC2086 # a list of packages
	go test -count=1 -cover $packages -args -test.gocoverdir="$work/reports" >"$work/log" || status=$?
	GOCOVERDIR=$work/reports go test -count=1 -p 2 -parallel 6 -timeout 1h ./test/... >>"$work/log" || status=$?
	[ "$status" -eq 0 ] || cat "$work/log" >&2
	go tool covdata percent -i="$work/reports"
	go tool covdata textfmt -i="$work/reports" -o "$root/cover.out"
	go tool cover -func="$root/cover.out" | tail -n 1
}

case ${1-} in
race) race ;;
cover) cover ;;
*) echo "usage: instrumented.sh race|cover" >&2 && exit 2 ;;
esac
exit "$status"
