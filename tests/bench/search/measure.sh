# shellcheck shell=bash
# Searches among a million jobs that all have different names, and the tasks of one tasktracker among
# 10,000, each against a `list` on the idle cluster.
source tests/bench/harness.sh
source tests/bench/load/fleet.sh

jobs=$(sized 1000000 100000) trackers=$(sized 10000 1000) rounds=21

build_targets jobtracker jobclient add_finished fake_trackers
start_jobtracker
stop_jobtracker
add_finished "$MUSTER_DIR" "$jobs" 1 sample-
sync
start_jobtracker

# rows COMMAND...: how many rows jobclient prints.
rows() { jobclient "$@" | tail -n +2 | wc -l; }
quiet_list() { jobclient list 2>/dev/null; }
as_the_page() {
  jobclient rpc call JobSubmissionProtocol.get_all_jobs '{"filter": {"contains": "PLE-65498"}}'
}

first=0 idle=0 took=0
timed first jobclient list --name '*-7'
sample first_search_ms "$first / 1000"
expect "jobs found" "$(rows list --name 'sample-7?')" 10

# against_list KEY COMMAND...
against_list() {
  timed took "${@:2}"
  sample "$1_ms" "$took / 1000"
  sample "$1_vs_list" "$took / $idle"
}
for ((round = 0; round < rounds; round++)); do
  timed idle quiet_list
  sample list_ms "$idle / 1000"
  against_list whole_name jobclient list --name sample-$((round + 1))
  against_list part_of_name jobclient list --name "*-7$round"
  against_list no_match jobclient list --name '*align*'
  against_list user_and_state jobclient list --user nobody --state failed,running
  against_list page_search as_the_page
done

start_fleet "$trackers"
jobclient submit --array "1-$((8 * trackers))" -- sleep 1h >/dev/null
all_run() { (($(jobclient status --json | jq .tasks.running) == 8 * trackers)); }
await all_run
name=$(jobclient trackers | awk 'NR == 777 { print $1 }')
expect "tasks found" "$(rows tasks --tracker "$name")" 8
idle=$(awk '$1 == "list_ms" { print $2 * 1000 }' "$scratch/samples" | sort -g | sed -n $((rounds / 2 + 1))p)
for ((round = 0; round < rounds; round++)); do
  against_list tracker_tasks jobclient tasks --tracker "$name"
done
stop_fleet

report
