# Completion for ringcat. Options come from -h.
# shellcheck shell=bash

_ringcat() {
	local choices
	case $3 in
	-X | --proxy-type) choices='5 4 connect' ;;
	--proxy-dns) choices='remote local both none' ;;
	-e | --exec) choices=$(compgen -c -- "$2") ;;
	-o | --output | --allow-file | --allowfile | --deny-file | --denyfile | --key | --ssl-cert | --ssl-key | --ssl-trustfile | -*U*) return 0 ;; # a file
	*) choices=$(compgen -A hostname -- "$2") ;;
	esac
	[[ $2 != -* ]] || choices=$("$1" -h 2>&1 | tr -s ' \t,;' '\n' | grep -e '^-.')
	read -r -d '' -a COMPREPLY < <(compgen -W "$choices" -- "$2" | sort -u)
	return 0
}
complete -o default -F _ringcat ringcat
