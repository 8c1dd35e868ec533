#!/bin/sh
# usage: node.sh NAME OPTION... -- COMMAND...
# One node of a story. It leaves its output in NAME.log and its id in NAME.pid.
name=$1
shift
echo "$$" >"$name.pid"
exec homework4.sh --failover --self "$name" "$@" >"$name.log" 2>&1
