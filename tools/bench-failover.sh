#!/bin/sh
# Time the takeover of --failover beside that of etcdctl lock, on pretend hosts.
# Needs Linux with user namespaces, etcd and etcdctl.
#
#   bench-failover.sh [TRIALS]   of each fault on each tool; 5 by default
set -eu
cd "$(dirname "$0")/.."
CI=true exec go test -tags scale -run '^$' -bench Takeover -benchtime 1x -timeout 1h ./test/failover -trials "${1:-5}"
