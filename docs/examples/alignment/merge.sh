#!/usr/bin/env bash
# Prints one table for the samples of the sheet, with a row for each contig that has reads.
set -euo pipefail
printf 'sample\tcontig\treads\tdepth\n'
tail -n +2 samples.csv | while IFS=, read -r sample _; do
  while read -r part; do
    printf '%s\t%s\n' "$sample" "$(cut -f 1,4,7 "work/coverage/$part")"
  done <"work/plan/$sample"
done
