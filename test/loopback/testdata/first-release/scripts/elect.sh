#!/bin/sh
# Run one node of any algorithm and snapshot mode. Options as for homework4.sh.
# shellcheck disable=SC2154 # "ringctl settings" assigns the lower-case variables
set -euf
root=$(dirname -- "$0")/..
. "$root/scripts/common.sh"

configure "$@"
eval "$settings"
if $all_here; then run_all_here scripts/elect.sh "$@"; fi
. "$root/scripts/loop.sh"
