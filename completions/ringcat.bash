# Completion for all of ringcat's programs. Each lists its own choices, and where
# it has none, bash offers files.
# shellcheck shell=bash

_ringcat() {
	local program=${1/#\~/$HOME}
	read -r -d '' -a COMPREPLY < <("$program" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
	return 0
}
complete -o default -F _ringcat ringcat ringctl ringlead ringlab homework4.sh ringrun
