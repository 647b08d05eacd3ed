# A job's command or a task's worker, which notes its work as an agent does. Its arguments are the notebook
# and, for a job, its deed as JSON. A worker finds its task at the top of its briefing.
notebook=$1
deed=$2
[ -n "$deed" ] || { read -r _ task && deed="{\"verb\":\"attempt\",\"subject\":\"$task\"}"; }
name=command-${HANDRAISE_JOB##*/}

note() { printf '\n{"by":"%s",%s\n' "$name" "$1" >>"$notebook"; }

set -- 0 0 0 0 1 75 78
shift $(($$ % $#))
code=$1
trap 'code=143' TERM

note "\"begins\":\"$name\",${deed#?}"
sleep "0.$(($$ % 3))5" &
wait
trap '' TERM
[ "$code" = 0 ] && endedWell=true || endedWell=false
note "\"ends\":\"$name\",\"result\":{\"endedWell\":$endedWell}}"
exit "$code"
