# shellcheck shell=bash
# Muster and the schedulers that it is compared with, for the benchmarks that run commands on them.
# Each run_NAME COUNT WORD... runs that command COUNT times on $slots slots, fails unless all
# succeed, and sets $took to the microseconds.
source tests/bench/harness.sh

slots=2
tasktracker_flags=()
taskvine_prefix=$PWD/build/taskvine

# enter_own_network STEP...: calls those functions, which may download, and then starts the benchmark
# again in a network that has only loopback. TaskVine and HyperQueue listen on every address.
enter_own_network() {
  if [[ -n ${MUSTER_BENCH_OWN_NETWORK-} ]]; then
    ip link set lo up
    [[ $(ip -brief link | wc -l) == 1 ]] || { echo "this network has more than loopback" >&2 && exit 1; }
    # For the peers' temporary files and logs, and for PostgreSQL, whose user may not reach $scratch.
    in_memory=$(mktemp -d /dev/shm/muster-bench.XXXXXX)
    database=$(mktemp -d /var/tmp/muster-bench.XXXXXX)
    trap 'disconnect; clean_up; rm -rf "$in_memory" "$database"' EXIT
    return
  fi
  local step
  for step; do "$step"; done
  clean_up
  local as_user=()
  ((EUID == 0)) || as_user=(--map-current-user --keep-caps)
  MUSTER_BENCH_OWN_NETWORK=1 exec unshare --net "${as_user[@]}" bash "$0" "$size_option"
}

install_python_peers() { install_python_packages build/peers tests/bench/contenders/requirements.txt; }

install_peers() {
  install_python_peers
  install_packages "${peer_packages[@]}"
  install_from_conda "$taskvine_prefix" "${peer_conda_packages[@]}"
  if [[ ! -x $taskvine_prefix/bin/vine_worker ]]; then
    echo "TaskVine is missing: put micromamba on the PATH, or install conda-forge's" \
      "${peer_conda_packages[*]} in $taskvine_prefix" >&2
    exit 1
  fi
}

# take_turns ROUND NAMES COMMAND...: calls COMMAND with each of the names as its last word. The order
# turns with the round, so that none always runs in the wake of the same other.
take_turns() {
  local names turn
  read -ra names <<<"$2"
  for turn in "${!names[@]}"; do "${@:3}" "${names[($1 + turn) % ${#names[@]}]}"; done
}

# least NUMBER...
least() { printf '%s\n' "$@" | sort -n | sed -n 1p; }

has_joined() { [[ $(jobclient --access "$1/access.json" trackers) == *active* ]]; }

# start_cluster DIR [FLAG...]: sets $jobtracker and $tasktracker to their pids. The jobtracker gets
# the flags, and loads the library $preload if that is set. The tasktracker gets $tasktracker_flags.
# shellcheck disable=SC2034
start_cluster() {
  LD_PRELOAD=${preload-} jobtracker --dir "$@" --listen 127.0.0.1 --log-level warning &
  jobtracker=$!
  await jobclient --access "$1/access.json" trackers
  tasktracker --access "$1/tracker-access.json" --cpus $slots --work-dir "$1.work" \
    --log-level warning "${tasktracker_flags[@]}" &
  tasktracker=$!
  await has_joined "$1"
  run_on_cluster "$1" 100 /bin/true
}

# run_on_cluster DIR COUNT WORD...
run_on_cluster() {
  local client=(jobclient --access "$1/access.json")
  timed took "${client[@]}" submit --wait --array "1-$2" -- "${@:3}"
  "${client[@]}" --json status last | jq -e ".tasks.succeeded == $2" >/dev/null
}

# connect NAME PROGRAM...: starts a client that stays connected to its scheduler. For each line
# "COUNT WORD..." on its stdin it runs the tasks, and prints the microseconds.
declare -A requests answers
connect() {
  local request answer
  mkfifo "$scratch/$1".{requests,answers}
  "${@:2}" <"$scratch/$1.requests" >"$scratch/$1.answers" &
  exec {request}>"$scratch/$1.requests" {answer}<"$scratch/$1.answers"
  requests[$1]=$request answers[$1]=$answer
  ask "$1" 100 /bin/true
}

# A peer may catch SIGTERM, but each client ends with its input.
disconnect() {
  local request
  for request in "${requests[@]}"; do exec {request}>&-; done
}

# ask NAME COUNT WORD...
ask() {
  echo "${*:2}" >&"${requests[$1]}"
  read -r -t 120 -u "${answers[$1]}" took || { echo "the client of $1 has failed" >&2 && return 1; }
}

connect_peers() {
  connect dask build/peers/bin/python -B tests/bench/contenders/dask_client.py $slots "$in_memory"
  connect taskvine "$taskvine_prefix/bin/python" -B tests/bench/contenders/taskvine_client.py \
    $slots "$in_memory"
}

run_spawn() { timed took spawn_loop "$1" $slots "${@:2}"; }
run_muster() { run_on_cluster "$MUSTER_DIR" "$@"; }
run_dask() { ask dask "$@"; }
run_taskvine() { ask taskvine "$@"; }

# With the quickest shell and no files for output. Its start is taken off, as the daemons' is.
run_parallel() {
  local start quick=(env PARALLEL_SHELL=/bin/sh TMPDIR="$in_memory" parallel --plain --ungroup "-j$slots")
  awk -v count="$1" -v command="${*:2}" 'BEGIN { while (count--) print command }' >"$scratch/commands"
  timed start "${quick[@]}" </dev/null
  timed took "${quick[@]}" <"$scratch/commands"
  took=$((took - start))
}
