# A worker that misbehaves to order. Its briefing has its task's key as the title, and one act for each
# attempt as the body. Its arguments are the board's limit, and the words that run handraise.
#
# It also keeps the witness's record, in the working folder. The kernel holds a lock until the last process
# that inherited it is gone, so the locks tell who is alive, whatever the store believes.
limit=$1
shift
read -r _ task
read -r _
read -r acts

note() { echo "$task $*" >>witness; }

takeSlot() {
  slot=0
  while [ $((slot += 1)) -le "$limit" ]; do
    exec 8>>"slot-$slot.lock"
    flock -n 8 && return
  done
  return 1
}

ignoreSigterm() {
  trap 'note ignoredSigterm' TERM
  while :; do
    sleep 600 &
    wait
  done
}

# One looks at a time. Slots can then only come free, so if all are found taken, all were taken at once.
exec 9>>looking.lock 7>>"$task.lock"
flock 9
flock -n 7 || note overlaps
takeSlot || note exceedsLimit
exec 9>&-

attempt=$(($(grep -c "^$task begins" witness) + 1))
act=$(echo "$acts" | awk "{ print \$$attempt }")
note begins "$slot"

case $act in
crashes) note crashes && kill -KILL $$ ;;
killsItsGroup) note killsItsGroup && kill -KILL 0 ;;
hangs) note hangs && exec sleep 600 ;;
ignoresSigterm) ignoreSigterm ;;
leavesGrandchild)
  (trap '' TERM && sleep 600 &)
  note leavesGrandchild && exit 1
  ;;
leavesDaemon)
  (trap '' TERM && setsid sleep 600 &)
  note leavesDaemon && exit 1
  ;;
asksForReview) note asksForReview && exec "$@" task request-review --summary 'Have a look.' ;;
blocks)
  note blocks && "$@" task block --reason 'Have a look.'
  exit 1
  ;;
blocksAndLingers)
  trap : TERM
  note blocksAndLingers && "$@" task block --reason 'Have a look, quickly.'
  ignoreSigterm
  ;;
esac
note finishes
