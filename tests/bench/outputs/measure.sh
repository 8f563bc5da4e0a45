# shellcheck shell=bash
# Tasks that print nothing, a line, a line into a file of their own, and 5 kB: on two slots, beside
# HyperQueue and the cheapest way to run them. Then tasks that share a large archive.
source tests/bench/contenders/contenders.sh

tasks=$(sized 3000 1000)
rounds=$(sized 3 2)
archived_files=20000

set_up() { build_targets jobtracker tasktracker jobclient spawn_loop; }
enter_own_network install_python_peers set_up

start_cluster "$MUSTER_DIR"
connect hyperqueue build/peers/bin/python -B tests/bench/contenders/hyperqueue_client.py $slots "$in_memory"
client=(jobclient --access "$MUSTER_DIR/access.json")
cd "$scratch" || exit
seq "$tasks" >items
head -c 3750 /dev/urandom | base64 -w 99 | head -c 5000 >5kB

# into FILE COMMAND...
into() { "${@:2}" >"$1"; }

# expect_bytes COUNT FILE...
expect_bytes() {
  (($(cat "${@:2}" | wc -c) == $1)) || { echo "output is missing" >&2 && exit 1; }
}

# The loop prints the same word each time, and writes no file of each task.
bare_silent() { timed took spawn_loop "$tasks" $slots /bin/true; }
bare_line() { timed took into out/all spawn_loop "$tasks" $slots /bin/echo 1; }
bare_file() { bare_line; }
bare_5kb() { timed took into out/all xargs -P$slots -I{} /bin/cat 5kB <items; }

muster_silent() { run_muster "$tasks" /bin/true; }
muster_line() {
  timed took into out/all "${client[@]}" run --lines items -- /bin/echo {}
  expect_bytes "$(wc -c <items)" out/all
}
muster_file() {
  timed took "${client[@]}" run --lines items --stdout 'out/{}' -- /bin/echo {}
  expect_bytes "$(wc -c <items)" out/*
}
muster_5kb() {
  timed took into out/all "${client[@]}" run --array "1-$tasks" -- /bin/cat 5kB
  expect_bytes $((tasks * 5000)) out/all
}

# What Muster prints, HyperQueue writes to files in memory, which nobody reads.
hyperqueue_silent() { ask hyperqueue "$tasks" /bin/true; }
hyperqueue_line() { ask hyperqueue "$tasks" ">$in_memory/out" /bin/echo {}; }
hyperqueue_file() {
  ask hyperqueue "$tasks" ">$scratch/out" /bin/echo {}
  expect_bytes "$(wc -c <items)" out/*
}
hyperqueue_5kb() { ask hyperqueue "$tasks" ">$in_memory/out" /bin/cat "$scratch/5kB"; }

declare -A took_us
# time_work WORK CONTENDER
time_work() {
  mkdir out "$in_memory/out"
  "$2_$1"
  took_us[$2]=$took
  sample "$1_$2_tasks_per_s" "$tasks * 1e6 / $took"
  mv out "$(mktemp -d done.XXXXXX)" # ext4 is slow to make files where it has just removed many.
  rm -r "$in_memory/out"
  sync -f .
}

for ((round = 1; round <= rounds; round++)); do
  echo "round $round of $rounds" >&2
  for work in silent line file 5kb; do
    take_turns $round "bare muster hyperqueue" time_work $work
    sample "${work}_rate_vs_bare" "${took_us[bare]} / ${took_us[muster]}"
    sample "${work}_rate_vs_hyperqueue" "${took_us[hyperqueue]} / ${took_us[muster]}"
  done
done

mkdir tree
seq $archived_files | split -l 1 -a 5 -d - tree/
tar cf tree.tar tree
with_archive=("${client[@]}" run --read-only --archive tree.tar#t)
first=0 none=0 sandbox=0 shared=0
timed first "${with_archive[@]}" -- test -s t/tree/00000
sample archive_first_task_ms "$first / 1000"
for ((round = 1; round <= rounds; round++)); do
  timed none "${client[@]}" run --array "1-$tasks" -- /bin/true
  timed sandbox "${client[@]}" run --file 5kB --array "1-$tasks" -- /bin/true
  timed shared "${with_archive[@]}" --array "1-$tasks" -- /bin/true
  sample archive_time_vs_none "$shared / $none"
  sample archive_time_vs_one_file "$shared / $sandbox"
done

report
