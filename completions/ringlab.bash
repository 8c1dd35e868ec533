# Completion for ringlab. Verbs and options come from --help.
# shellcheck shell=bash

_ringlab() {
	local choices=
	if ((COMP_CWORD == 1)); then
		choices=$("$1" help | sed -n 's/^  \([a-z-]*\) .*/\1/p')
	elif [[ $2 == -* ]]; then
		choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^ *\(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')
	fi
	read -r -d '' -a COMPREPLY < <(compgen -W "$choices" -- "$2")
	return 0
}
complete -o default -F _ringlab ringlab
