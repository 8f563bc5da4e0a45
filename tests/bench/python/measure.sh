# shellcheck shell=bash
# Python calls on two workers, beside ProcessPoolExecutor, Dask and Parsl. Muster's go through a
# cluster over TLS, with every call and result synced to its store.
source tests/bench/contenders/contenders.sh

calls=$(sized 20000 2000)
rounds=$(sized 5 1)
mapped=$(sized 1000000 100000)

set_up() {
  install_python_packages build/venv tests/python/requirements.txt
  install_python_peers
  cmake --preset default --log-level=WARNING -DMUSTER_PYTHON=ON \
    -DPython_EXECUTABLE="$PWD/build/venv/bin/python" >/dev/null
  build_targets jobtracker tasktracker jobclient muster_python
}
enter_own_network set_up

start_cluster "$MUSTER_DIR"
export MUSTER_ACCESS=$MUSTER_DIR/access.json PYTHONPATH=$PWD/build/python
python=(build/peers/bin/python tests/bench/python/calls.py)

declare -A figure
measure() {
  local key value
  "${python[@]}" "$1" "$calls" "$in_memory" >"$scratch/figures"
  while read -r key value; do
    figure[$1_$key]=$value
    sample "$1_$key" "$value"
  done <"$scratch/figures"
}

for ((round = 1; round <= rounds; round++)); do
  echo "round $round of $rounds" >&2
  take_turns $round "muster pool dask parsl" measure
  best_peer=$(printf '%s\n' "${figure[dask_calls_per_s]}" "${figure[parsl_calls_per_s]}" | sort -g | tail -1)
  sample calls_vs_pool "${figure[muster_calls_per_s]} / ${figure[pool_calls_per_s]}"
  sample calls_vs_best_peer "${figure[muster_calls_per_s]} / $best_peer"
  sample round_trip_speed_vs_dask "${figure[dask_round_trip_ms]} / ${figure[muster_round_trip_ms]}"
  sample shared_speed_vs_dask "${figure[dask_shared_s]} / ${figure[muster_shared_s]}"
  sample plain_argument_speed_vs_dask "${figure[dask_shared_s]} / ${figure[muster_plain_argument_s]}"
done

few=$("${python[@]}" map 30000) many=$("${python[@]}" map "$mapped")
sample map_peak_mib "$many"
sample map_peak_vs_30000_calls "$many / $few"

report
