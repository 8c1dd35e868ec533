#!/bin/sh
# Time --failover beside etcdctl lock and keepalived, on pretend hosts: the gap that a
# client sees, the wait for the command's next start, and ringlead status.
# Needs Linux with user namespaces, etcd, etcdctl, keepalived, hyperfine and python3.
#
# usage: bench-failover.sh [TRIALS [ROW]]   5 trials by default, of the rows that contain ROW
set -eu
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/sbin:/sbin
CI=true exec go test -tags scale -run '^$' -bench Failover -benchtime 1x -timeout 1h ./test/failover -trials "${1:-5}" -rows "${2:-}"
