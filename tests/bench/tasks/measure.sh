# shellcheck shell=bash
# What Muster adds to the cost of starting a process: tasks of /bin/true on two slots, durable and
# over TLS, beside a bare posix_spawn loop, xargs and the peers; with either store, and with a slow
# disk, for users who are not admins, and beside the newest release. Then the idle daemons.
source tests/bench/contenders/contenders.sh
source tests/release.sh

tasks=5000
peer_tasks=1000
rounds=$(sized 9 2)
idle_seconds=$(sized 20 3)

set_up() {
  install_postgres
  build_targets jobtracker tasktracker jobclient spawn_loop slow_sync
  build_release >/dev/null
}
enter_own_network install_peers set_up

tests/e2e/support/postgres.sh "$database" "$PWD/build/tests/postgres" 2>"$scratch/postgres.log" &
url="postgresql://muster@/postgres?host=$database&port=5432"
await pg_isready --dbname "$url"
start_cluster "$scratch/postgres" --store "$url"
preload=$PWD/build/tests/bench/libslow_sync.so start_cluster "$scratch/slow_sync"
release=$(build_release)
PATH=$release:$PATH start_cluster "$scratch/release"
# Every Debian has the account `daemon`. Only root can run tasks as it.
((EUID != 0)) || tasktracker_flags=(--allow-account daemon)
start_cluster "$MUSTER_DIR"
ways=confined
((EUID != 0)) || ways+=" account"
as_owner() { jobclient --access "$MUSTER_DIR/access.json" "$@"; }
mkdir "$scratch"/{confined,account}
as_owner admin add-user confined >"$scratch/confined/access.json"
as_owner admin add-user account --os-user daemon >"$scratch/account/access.json"
connect_peers

run_postgres() { run_on_cluster "$scratch/postgres" "$@"; }
run_slow_sync() { run_on_cluster "$scratch/slow_sync" "$@"; }
run_release() { PATH=$release:$PATH run_on_cluster "$scratch/release" "$@"; }
run_confined() { run_on_cluster "$scratch/confined" "$@"; }
run_account() { cd / && run_on_cluster "$scratch/account" "$@" && cd "$OLDPWD" || exit; }
run_xargs() {
  seq "$1" >"$scratch/items"
  timed took xargs -P$slots -n1 "${@:2}" <"$scratch/items"
}

# commit_us DIR: the mean time of a commit so far, by the jobtracker's own clock.
commit_us() {
  jobclient --access "$1/access.json" rpc call MonitoringProtocol.get_cluster_metrics |
    jq '1e6 * .store_commit_time / .store_commits | floor'
}

declare -A task_ns
time_tasks() {
  local count=$tasks
  [[ ! $1 =~ parallel|dask|taskvine ]] || count=$peer_tasks
  "run_$1" $count /bin/true
  task_ns[$1]=$((took * 1000 / count))
  sample "$1_tasks_per_s" "1e9 / ${task_ns[$1]}"
}

for ((round = 1; round <= rounds; round++)); do
  echo "round $round of $rounds" >&2
  take_turns $round "spawn muster $ways release slow_sync postgres xargs parallel dask taskvine" \
    time_tasks
  task_ns[best_peer]=$(least "${task_ns[parallel]}" "${task_ns[dask]}" "${task_ns[taskvine]}")
  for name in spawn release xargs parallel dask taskvine best_peer; do
    sample "tasks_rate_vs_$name" "${task_ns[$name]} / ${task_ns[muster]}"
  done
  for name in $ways; do sample "${name}_rate_vs_admin" "${task_ns[muster]} / ${task_ns[$name]}"; done
  sample slow_sync_rate_vs_normal "${task_ns[muster]} / ${task_ns[slow_sync]}"
  sample postgres_rate_vs_sqlite "${task_ns[muster]} / ${task_ns[postgres]}"
done

slow_commit=$(commit_us "$scratch/slow_sync")
((slow_commit >= 5000)) || { echo "the syncs were not delayed" >&2 && exit 1; }
sample commit_ms "$(commit_us "$MUSTER_DIR") / 1000"
sample slow_sync_commit_ms "$slow_commit / 1000"

# cpu_nanoseconds PID...: of the threads that these processes have now.
cpu_nanoseconds() {
  local pid
  for pid; do cat /proc/"$pid"/task/*/schedstat; done | awk '{ sum += $1 } END { printf "%.0f", sum }'
}

mapfile -t runners < <(pgrep --parent $tasktracker)
head_before=$(cpu_nanoseconds $jobtracker)
node_before=$(cpu_nanoseconds $tasktracker "${runners[@]}")
sleep "$idle_seconds"
head_after=$(cpu_nanoseconds $jobtracker)
node_after=$(cpu_nanoseconds $tasktracker "${runners[@]}")
sample idle_jobtracker_cpu_percent "($head_after - $head_before) / $idle_seconds / 1e7"
sample idle_tasktracker_cpu_percent "($node_after - $node_before) / $idle_seconds / 1e7"

report
