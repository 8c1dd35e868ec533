#!/bin/sh
# Run one node of any algorithm and snapshot mode, with ringctl taking every
# step. The options are those of homework4.sh.
# shellcheck disable=SC2154,SC2034 # start.sh sets $all_here, and reads $caller_environment
set -ef
caller_environment=$(export -p)
root=$(dirname -- "$0")/..

. "$root/scripts/start.sh"
if $all_here; then run_all_here scripts/elect.sh "$@"; fi
run_without_steps "$@"
