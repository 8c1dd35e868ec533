# Run --on-change once for each change, in order. $1 is the hook, and $2 the
# variables of the role "none".
#
# Descriptor 3 brings lines of "ASKER NAME=VALUE...", and each is answered on 4
# with "ASKER STATUS". The input ends only when the node and its guard have both
# gone, and so the command has. The names here begin with ring_, so that they
# hide none of the user's variables.
# shellcheck shell=sh
# shellcheck disable=SC2086 # the variables are words, and hold no space
set -f
trap '' HUP PIPE TERM # a host that shuts down still needs the last run
ring_hook=$1
ring_none=$2
ring_last=$ring_none

change_to() {
	[ "$1" != "$ring_last" ] || return 0
	ring_last=$1
	(
		trap - HUP PIPE TERM
		exec env $1 /bin/sh -c "$ring_hook" 3<&- 4>&-
	)
}

# In the background this is no child of the node's, so the node adopts none of
# the servers that a hook may start.
{
	while read -r ring_asker ring_variables <&3; do
		change_to "$ring_variables"
		echo "$ring_asker $?" 2>/dev/null >&4
	done
	change_to "$ring_none"
	echo "shell $?" 2>/dev/null >&4
} &
