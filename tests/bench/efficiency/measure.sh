# shellcheck shell=bash
# The share of two slots' time that goes to the tasks, against a task's length. Draws it as
# docs/efficiency.svg, or with --quick as build/efficiency.svg.
source tests/bench/contenders/contenders.sh

rounds=$(sized 3 1)
work_ms=$(sized 900 300) # For each slot in one run, which has two tasks for a slot at least.
lengths_ms=$(sized "1 3 10 30 100 300 1000" "1 10 100 1000")

set_up() { build_targets jobtracker tasktracker jobclient spawn_loop; }
enter_own_network install_peers set_up

start_cluster "$MUSTER_DIR"
connect_peers

# time_sleeps MILLISECONDS NAME
time_sleeps() {
  local each=$((work_ms / $1 > 2 ? work_ms / $1 : 2))
  "run_$2" $((each * slots)) /bin/sleep "$1e-3"
  sample "$2_efficiency_$1ms" "$each * $1 * 1000 / $took"
}

for ((round = 1; round <= rounds; round++)); do
  echo "round $round of $rounds" >&2
  for length in $lengths_ms; do
    take_turns $round "spawn muster parallel dask taskvine" time_sleeps "$length"
  done
done

report | sort -V | tee "$scratch/figures"
python3 tests/bench/efficiency/plot.py <"$scratch/figures" >"$(sized docs build)/efficiency.svg"
