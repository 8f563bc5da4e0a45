# shellcheck shell=bash
# Whether a submit costs more as the queue grows. Then commands on many jobs, or on a job of many
# tasks, at one size and at ten times that: their time, and how long they keep another client waiting.
source tests/bench/harness.sh
source tests/bench/load/fleet.sh

jobs=$(sized 20000 2000)
tasks=$(sized 500000 50000)
trackers=$(sized 100 10)
rounds=3

install_packages jq
build_targets jobtracker jobclient add_failing bystander fake_trackers submit_singly

# count STATE: prints how many jobs are in it.
count() { jobclient list --all --state "$1" | tail -n +2 | wc -l; }
newest_runs() { jobclient --json status last | jq -e ".tasks.running == $1"; }

# Ten batches of 5,000 jobs, and no tasktracker to take any.
submit_in_batches() {
  local batch first took=0
  start_jobtracker
  for ((batch = 1; batch <= 10; batch++)); do
    timed took submit_singly 5000
    ((batch > 1)) || first=$took
    sample "submit_batch_${batch}_ms" "$took / 1000"
  done
  sample last_batch_vs_first "$took / $first"
  expect "waiting jobs" "$(count pending)" 50000
  stop_jobtracker
  rm -r "$MUSTER_DIR"
}

# The store that each round starts from has these three jobs.
watched=1 ended=2 waiting=3

# prepare SIZE TIMES
prepare() {
  start_jobtracker
  jobclient submit --hold -- true >/dev/null 2>&1
  stop_jobtracker
  add_failing "$MUSTER_DIR" $(($2 * tasks)) 2 >/dev/null
  start_jobtracker
  seq -f 'samples/%.0f.fastq' $(($2 * tasks)) | jobclient submit --lines - -- true >/dev/null 2>&1
  stop_jobtracker
  mv "$MUSTER_DIR" "$scratch/$1"
  jq -n "{jobs: [range($2 * $jobs) | {name: \"job\\(.)\", command: [\"true\"]}]}" >"$scratch/$1.json"
  seq $((waiting + 1)) $((waiting + $2 * jobs)) >"$scratch/$1.ids"
}

# measure NAME COMMAND...: at the present size, which has had its turn after the usual one if it is
# the tenfold.
declare -A usual_time
measure() {
  local figures took stall status_stall
  figures=$(bystander $watched "${@:2}" 2>"$scratch/errors") || { cat "$scratch/errors" >&2; exit 1; }
  read -r took stall status_stall <<<"$figures"
  sample "$1_${size}_ms" "$took / 1000"
  sample "$1_${size}_stall_ms" "$stall / 1000"
  sample "$1_${size}_status_stall_ms" "$status_stall / 1000"
  if [[ $size == usual ]]; then
    usual_time[$1]=$took
  else
    sample "$1_tenfold_vs_usual" "$took / ${usual_time[$1]}"
  fi
}

# The write-ahead log is cut to nothing once the last forgotten record has given its space back. The
# bystander's changes then fill it slowly.
until_space_is_back="timeout 5m sh -c 'until [ \$(stat -c %s \"\$MUSTER_DIR/store.db-wal\") -lt 100000 ]; do sleep 0.01; done'"

# run_commands TIMES
run_commands() {
  cp -a "$scratch/$size" "$MUSTER_DIR"
  sync
  start_jobtracker
  measure submit_workflow jobclient submit --workflow "$scratch/$size.json"
  measure list jobclient list
  measure list_failed jobclient list --state failed
  measure list_all jobclient list --all
  measure status jobclient status $ended
  measure kill_tasks jobclient kill $waiting
  measure kill_jobs xargs --arg-file "$scratch/$size.ids" jobclient kill
  expect "killed jobs" "$(count killed)" $(($1 * jobs + 1))
  jobclient submit --name root -- true >/dev/null 2>&1
  jobclient submit --after root --workflow "$scratch/$size.json" >/dev/null 2>&1
  measure kill_root jobclient kill root
  expect "skipped jobs" "$(count skipped)" $(($1 * jobs))

  start_fleet $(($1 * trackers))
  jobclient submit --array "1-$(($1 * tasks))" -- sleep 600 >/dev/null
  await newest_runs $(($1 * trackers * 8))
  measure kill_running sh -c 'jobclient kill last && { jobclient wait last; [ $? = 3 ]; }'
  stop_fleet

  measure forget_tasks jobclient forget $ended $waiting
  measure free_space sh -c "$until_space_is_back"
  measure forget_jobs sh -c "jobclient forget --older-than 0 && $until_space_is_back"
  expect "whole MiB left in the store" $(($(stat -c %s "$MUSTER_DIR/store.db") >> 20)) 0
  stop_jobtracker
  rm -r "$MUSTER_DIR"
}

for ((round = 1; round <= $(sized $rounds 1); round++)); do
  echo "submits, round $round" >&2
  submit_in_batches
done

prepare usual 1
prepare tenfold 10
for ((round = 1; round <= rounds; round++)); do
  echo "commands, round $round" >&2
  size=usual && run_commands 1
  size=tenfold && run_commands 10
done

report
