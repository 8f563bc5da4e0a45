# shellcheck shell=bash
# What an item costs as an open job grows to a million in adds of ten.
source tests/bench/harness.sh

build_targets jobtracker jobclient add_in_pieces
jobtracker --listen off --log-level warning &
jobclient --connect-timeout 1m list >/dev/null

add_in_pieces "$(sized 1000000 50000)" >"$scratch/costs"
read -r first last mean <"$scratch/costs"
sample first_thousand_us_per_item "$first"
sample last_thousand_us_per_item "$last"
sample all_us_per_item "$mean"
sample all_cost_vs_first_thousand "$mean / $first"

report
