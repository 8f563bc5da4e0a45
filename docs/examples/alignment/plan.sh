#!/usr/bin/env bash
# plan.sh SAMPLE: prints SAMPLE/CONTIG for each contig that has reads, and keeps the list for merge.sh.
set -euo pipefail
samtools idxstats "work/bam/$1.bam" | awk -v sample="$1" '$3 > 0 { print sample "/" $1 }' |
  tee "work/plan/$1"
