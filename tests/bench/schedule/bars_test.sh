#!/usr/bin/env bash
# bars_test.sh SCHEDULE_BENCH: checks those of its figures that are in simulated time, and so are the
# same on any machine. Where a task needs four of only six machines, most of the cluster drains for
# it each time, so those mixes have a lower bar.
set -euo pipefail

"$1" 1 | awk '
  /_busy_percent/ { checked++; missed = $2 < (/_on_six_machines/ ? 80 : 90) }
  /_share_gap_percent/ { checked++; missed = $2 > 10 }
  /_wait_vs_longest_task/ { checked++; missed = $2 > 2 }
  missed { print "misses its bar:", $0; failed = 1; missed = 0 }
  END { exit failed || checked == 0 }'
