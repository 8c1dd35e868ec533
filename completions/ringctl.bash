# Completion for ringctl, homework4.sh and ringrun. Verbs and options come from --help.
# shellcheck shell=bash

_ringctl() {
	local word=${COMP_WORDS[COMP_CWORD]} ask=("$1") choices
	[[ $1 != *ringctl ]] || ask+=("${COMP_WORDS[1]}")
	case $3 in
	--algorithm | --snapshot | --bits) choices=$("${ask[@]}" --help 2>/dev/null | tr '\n,' '  ' | sed -n "s/.*  $3 [A-Za-z]* *\([^(:]*:\)*\([^(]*\).*/\2/p") ;;
	--elect) choices='highest lowest' ;;
	--by) choices='stage time' ;;
	is) choices='first returned coordinator' ;;
	snapshot) choices='save show check' ;;
	*ringctl) choices=$("$1" help | sed -n 's/^  \([a-z]*\) .*/\1/p') ;;
	esac
	[[ $word != -* ]] || choices=$("${ask[@]}" --help 2>/dev/null | sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')
	read -r -d '' -a COMPREPLY < <(compgen -W "$choices" -- "$word")
	return 0
}
complete -o default -F _ringctl ringctl homework4.sh ringrun
