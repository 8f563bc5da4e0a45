# shellcheck shell=bash
# How long one task of /bin/true takes on an idle cluster: from a shell, beside GNU parallel, and
# from a client that is connected, beside Dask and TaskVine.
source tests/bench/contenders/contenders.sh

rounds=$(sized 201 51)

set_up() { build_targets jobtracker tasktracker jobclient connected_client; }
enter_own_network install_peers set_up

start_cluster "$MUSTER_DIR"
connect muster connected_client "$MUSTER_DIR/access.json"
connect_peers

declare -A task_us
from_shell() {
  case $1 in
    socket) timed took jobclient run -- /bin/true ;;
    tls) timed took jobclient --access "$MUSTER_DIR/access.json" run -- /bin/true ;;
    parallel) timed took parallel /bin/true ::: 1 ;;
  esac
  task_us[$1]=$took
  sample "shell_$1_ms" "$took / 1000"
}

when_connected() {
  ask "$1" 1 /bin/true
  task_us[$1]=$took
  sample "connected_$1_ms" "$took / 1000"
}

for ((round = 1; round <= rounds; round++)); do
  take_turns $round "socket tls parallel" from_shell
  sample shell_speed_vs_parallel "${task_us[parallel]} / ${task_us[socket]}"
  sample shell_tls_speed_vs_parallel "${task_us[parallel]} / ${task_us[tls]}"
done

for ((round = 1; round <= rounds; round++)); do
  take_turns $round "muster dask taskvine" when_connected
  task_us[best_peer]=$(least "${task_us[dask]}" "${task_us[taskvine]}")
  for name in dask taskvine best_peer; do
    sample "connected_speed_vs_$name" "${task_us[$name]} / ${task_us[muster]}"
  done
done

report
