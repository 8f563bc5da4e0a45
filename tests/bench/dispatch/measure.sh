# shellcheck shell=bash
# How many tasks a second one jobtracker can launch and record, durably and over TLS, for 100
# tasktrackers of 8 CPUs that start no process. Then it is SIGKILLed in the midst of a job, and must
# still know every attempt.
source tests/bench/harness.sh
source tests/bench/load/fleet.sh

tasks=$(sized 1000000 500000)
rounds=$(sized 7 3)

install_packages jq
build_targets jobtracker jobclient fake_trackers

start_jobtracker
start_fleet 100

run_dispatch() { jobclient submit --wait --array "1-$tasks" -- /bin/true 2>/dev/null; }

# cpu_ticks PID: its processor time so far.
cpu_ticks() { awk '{ print $14 + $15 }' "/proc/$1/stat"; }
tick_us=$((1000000 / $(getconf CLK_TCK)))

dispatch=0
for ((round = 1; round <= rounds; round++)); do
  head_before=$(cpu_ticks "$jobtracker") fleet_before=$(cpu_ticks "$fleet")
  timed dispatch run_dispatch
  echo "round $round: $((dispatch / 1000)) ms" >&2
  sample dispatch_tasks_per_s "$tasks * 1e6 / $dispatch"
  sample jobtracker_cpu_us_per_task "($(cpu_ticks "$jobtracker") - $head_before) * $tick_us / $tasks"
  sample generator_cpu_us_per_task "($(cpu_ticks "$fleet") - $fleet_before) * $tick_us / $tasks"
done

is_under_way() { jobclient --json status last | jq -e '.tasks.succeeded > 0'; }
jobclient submit --array "1-$tasks" -- /bin/true >/dev/null 2>&1
await is_under_way
crash_jobtracker
start_jobtracker
jobclient wait last >/dev/null 2>&1
stop_fleet
expect "tasks started" "$(tasks_started)" $(((rounds + 1) * tasks))

# A row names its attempt only if that is not the first.
crash_jobtracker
start_jobtracker
shown=0
for ((job = 1; job <= rounds + 1; job++)); do
  count=$(jobclient tasks $job |
    awk '$1 == n + 1 && / succeeded +fake[0-9]+ +0 / && !/attempt/ { n++ } END { print n + 0 }')
  expect "tasks of job $job that show one good attempt" "$count" "$tasks"
  shown=$((shown + count))
done
sample attempts_shown_after_restart $shown
sample store_bytes_per_task "$(stat -c %s "$MUSTER_DIR/store.db") / $shown"

report
