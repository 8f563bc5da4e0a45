# shellcheck shell=bash
# 10,000 tasktrackers of 8 CPUs that start no process, with tasks that end one at a time. They offer
# more than a jobtracker on two cores can take, so this is its limit. Beside the newest release.
source tests/bench/harness.sh
source tests/bench/load/fleet.sh
source tests/release.sh

trackers=10000
rounds=$(sized 3 1)
seconds=$(sized 10 5)

install_packages jq
build_targets jobtracker jobclient fake_trackers
release=$(build_release)

ended() { jobclient --json status last | jq .tasks.succeeded; }
has_ended() { (($(ended) >= $1)); }
cpu_ticks() { awk '{ print $14 + $15 }' "/proc/$jobtracker/stat"; }

declare -A rate
# measure NAME: with the programs on the PATH.
measure() {
  local before ticks began tasks
  start_jobtracker
  start_fleet $trackers
  jobclient submit --array 1-100000000 -- sleep 3 >/dev/null 2>&1
  await has_ended $((8 * trackers))
  before=$(ended) ticks=$(cpu_ticks) began=$EPOCHREALTIME
  sleep "$seconds"
  tasks=$(($(ended) - before))
  rate[$1]="($tasks / ($EPOCHREALTIME - $began))"
  sample "$1_tasks_per_s" "${rate[$1]}"
  sample "$1_cpu_us_per_task" "($(cpu_ticks) - $ticks) / $(getconf CLK_TCK) * 1e6 / $tasks"
  stop_fleet
  crash_jobtracker
  rm -r "$MUSTER_DIR"
}

for ((round = 1; round <= rounds; round++)); do
  echo "round $round of $rounds" >&2
  ((round % 2)) || measure muster
  PATH=$release:$PATH measure release
  ((round % 2 == 0)) || measure muster
  sample lone_rate_vs_release "${rate[muster]} / ${rate[release]}"
done

report
