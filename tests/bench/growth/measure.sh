# shellcheck shell=bash
# Three kinds of work whose cost to the jobtracker must grow only as they do, at one size and at ten
# times that. The tasktracker starts no process.
source tests/bench/harness.sh
source tests/bench/load/fleet.sh

tasks=$(sized 40000 10000)
retries=100
maps=$(sized 1000 300)
rounds=$(sized 3 1)

install_packages jq
build_targets jobtracker jobclient fake_trackers

count_is() { expect "$2 tasks" "$(jobclient --json status "$1" | jq ".tasks.$2")" "$3"; }

# Every other task fails, and a second job follows task by task.
after_each() {
  local size=$((tasks * $1))
  jobclient submit --hold --array "1-$size" -- fail-odd
  jobclient submit --after-each 1 --array "1-$size" -- true
  jobclient release 1
  jobclient wait 2 || true
}
check_after_each() { count_is 2 succeeded $((tasks * $1 / 2)); }

# Each attempt writes 500 bytes to stderr.
retries() { jobclient submit --wait --retries $((retries * $1)) --retry-delay 0 -- fail-odd || true; }
check_retries() {
  expect attempts "$(jobclient --json tasks 1 | jq '.[0].attempts | length')" $((retries * $1 + 1))
}

# As many reduces as maps.
reduces() {
  jq -cn --argjson n $((maps * $1)) '{job: {
    spec: {program: {command: ["streaming"], map_reduce: {mapper: "cat"}}, array: {items: $n, reducers: $n}},
    items: [range($n) | {}]}}' >"$scratch/job.json"
  jobclient rpc call JobSubmissionProtocol.submit_job "$(<"$scratch/job.json")"
  jobclient wait 1
}
check_reduces() { count_is 1 succeeded $((2 * maps * $1)); }

cpu_nanoseconds() { cat /proc/"$jobtracker"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f", sum }'; }
bytes_written() { awk '$1 == "write_bytes:" { print $2 }' "/proc/$jobtracker/io"; }

declare -A cpu written
# measure WORK TIMES
measure() {
  start_jobtracker
  start_fleet 1
  local cpu_before written_before
  cpu_before=$(cpu_nanoseconds) written_before=$(bytes_written)
  "$1" "$2" >/dev/null 2>&1
  cpu[$2]=$(($(cpu_nanoseconds) - cpu_before)) written[$2]=$(($(bytes_written) - written_before))
  "check_$1" "$2"
  stop_fleet
  stop_jobtracker
  rm -r "$MUSTER_DIR"
}

for ((round = 1; round <= rounds; round++)); do
  for work in after_each retries reduces; do
    echo "$work, round $round of $rounds" >&2
    measure $work 1
    measure $work 10
    sample "${work}_tenfold_cpu_s" "${cpu[10]} / 1e9"
    sample "${work}_tenfold_written_mib" "${written[10]} / 2 ^ 20"
    sample "${work}_cpu_growth" "${cpu[10]} / ${cpu[1]}"
    sample "${work}_written_growth" "${written[10]} / ${written[1]}"
  done
done

report
