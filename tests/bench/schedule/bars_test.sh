#!/usr/bin/env bash
# bars_test.sh SCHEDULE_BENCH: checks those of its figures that are in simulated time, and so are the
# same on any machine. Where four whole machines must drain for nearly every wide task, the bar for
# busy CPUs is lower.
set -euo pipefail

"$1" 1 | awk '
  /_busy_percent/ { checked++; missed = $2 < (/_on_six_machines|nodes_beside_own/ ? 80 : 90) }
  /_share_gap_percent/ { checked++; missed = $2 > 10 }
  /_wait_vs_longest_task/ { checked++; missed = $2 > 2 }
  missed { print "misses its bar:", $0; failed = 1; missed = 0 }
  END { exit failed || checked == 0 }'
