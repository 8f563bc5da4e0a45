# shellcheck shell=bash
# Moving data between a jobtracker and a client or a tasktracker that are 50 ms away: in bulk, beside
# bare TCP, and in small pieces, beside one round trip for each.
source tests/bench/contenders/contenders.sh

bytes=$(sized 300000000 60000000)
pieces=$(sized 2000 400)
rounds=$(sized 3 1)
round_trip_ms=50
near=10.9.0.1 far=10.9.0.2

set_up() { build_targets jobtracker tasktracker jobclient delay_line; }
enter_own_network set_up

delay_line line $((round_trip_ms / 2)) &
await ip address add $near peer $far dev line
ip link set line mtu 9000 txqueuelen 10000 up

jobtracker --listen $near:7070 --log-level warning &
await jobclient trackers
distant=(jobclient --access "$MUSTER_DIR/access.json" --address "$far:7070")
tasktracker --access "$MUSTER_DIR/tracker-access.json" --address $far:7070 --cpus $slots \
  --work-dir "$scratch/work" --log-level warning &
await has_joined "$MUSTER_DIR"
bare_tcp=$PWD/tests/bench/distance/bare_tcp.py
cd "$scratch" || exit

release_and_wait() { jobclient release last && jobclient wait last; } 2>/dev/null

tcp=0
# in_bulk NAME COMMAND...
in_bulk() {
  timed took "${@:2}"
  sample "$1_mb_per_s" "$bytes / $took"
  sample "$1_rate_vs_tcp" "$tcp / $took"
}

# in_pieces NAME COMMAND...
in_pieces() {
  timed took "${@:2}"
  sample "$1_per_s" "$pieces * 1e6 / $took"
  sample "$1_per_round_trip" "$pieces * $round_trip_ms * 1000 / $took"
}

for ((round = 1; round <= rounds; round++)); do
  echo "round $round of $rounds" >&2
  head -c "$bytes" /dev/urandom >big
  mkdir "small$round"
  head -c $((pieces * 1000)) /dev/urandom | split -b 1000 -a 4 -d - "small$round/"
  sync -f .
  timed tcp python3 "$bare_tcp" $near $far big
  sample tcp_mb_per_s "$bytes / $tcp"

  in_bulk file_from_client "${distant[@]}" submit --hold --read-only --file big -- test -s big 2>/dev/null
  in_bulk file_to_tasktracker release_and_wait
  in_bulk output_from_tasktracker jobclient submit --wait -- cat big 2>/dev/null
  in_bulk output_to_client "${distant[@]}" logs last

  in_pieces files_from_client "${distant[@]}" submit --hold --file "small$round" -- true 2>/dev/null
  in_pieces files_to_tasktracker release_and_wait
  # Each output is too large to travel with its task's result.
  jobclient submit --wait --array "1-$pieces" --collect part \
    --shell "head -c 20000 $PWD/big | tee part" >/dev/null 2>&1
  in_pieces outputs_read "${distant[@]}" logs last
  in_pieces files_fetched "${distant[@]}" fetch last --to "fetched$round" 2>/dev/null
done

report
