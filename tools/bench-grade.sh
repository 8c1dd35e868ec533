#!/bin/sh
# Time the grading of a class of sound submissions. Then grade one of each kind
# alone, and want the same verdicts. Needs python3 and the three netcats.
#
# usage: bench-grade.sh [SUBMISSIONS]
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
size=${1:-60}
PATH=$root/bin:$PATH
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
trap 'exit 1' HUP INT TERM
cd "$work"

# The class takes the submissions of the corpus in turn.
made=0
while [ "$made" -lt "$size" ]; do
	for submission in "$root"/test/lab/testdata/corpus/*/; do
		[ "$made" -lt "$size" ] || break
		made=$((made + 1))
		mkdir -p "class/$made"
		cp -RL "$submission" "class/$made/$(basename "$submission")"
	done
done

# verdicts FOLDER... prints each folder's kind, its result and those of its checks.
# It leaves out together and first-try, which show a script's own races.
verdicts() {
	ringlab grade --csv "$@" >grades.csv || [ $? = 1 ]
	tail -n +2 grades.csv | cut -d / -f 3- | cut -d , -f 1-15,17-21
}

began=$(date +%s)
verdicts class/*/* >together
passes=$(cut -d , -f 2 together | grep -c pass || :)
echo "$passes of $size submissions pass, graded in $(($(date +%s) - began)) s (target for 60: 90 s)"

began=$(date +%s)
sort -u together >kinds
for kind in $(cut -d , -f 1 kinds | uniq); do
	set -- class/*/"$kind"
	verdicts "$1"
done >alone
diff alone kinds
echo "the verdicts are the same alone, where $(wc -l <alone) submissions take $(($(date +%s) - began)) s"
[ "$passes" = "$size" ]
