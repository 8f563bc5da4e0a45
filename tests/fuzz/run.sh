#!/usr/bin/env bash
# Builds the libFuzzer targets under ASan and UBSan, in build/fuzz, and runs each in turn.
#
#   tests/fuzz/run.sh [SECONDS [SUBJECT...]]    3 seconds each, unless told otherwise
#
# A run starts from the seeds alone. Set FUZZ_SEED for other mutations. An input that fails is left in
# build/fuzz/, and `build/fuzz/tests/bin/fuzz_SUBJECT FILE` runs it again.
set -euo pipefail
cd "$(dirname "$0")/../.."
source deploy/packages.sh

seconds=${1-3}
subjects=("${@:2}")
((${#subjects[@]})) || subjects=(frame_reader binary_archive json_archive command table batch_script)
if [[ ! $seconds =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: tests/fuzz/run.sh [SECONDS [SUBJECT...]]" >&2
  exit 2
fi

install_packages "${build_packages[@]}" "${test_packages[@]}" "${fuzz_packages[@]}"
cmake --preset fuzz --log-level=WARNING >/dev/null
cmake --build build/fuzz --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
  --target "${subjects[@]/#/fuzz_}"

corpus=$(mktemp -d)
trap 'rm -rf "$corpus"' EXIT
tests/fuzz/make_seeds.sh "$corpus"

for subject in "${subjects[@]}"; do
  log=build/fuzz/$subject.log
  if ! "build/fuzz/tests/bin/fuzz_$subject" "$corpus/$subject" -seed="${FUZZ_SEED-1}" \
    -max_total_time="$seconds" -timeout=60 -malloc_limit_mb=128 \
    -artifact_prefix="build/fuzz/$subject-" 2>"$log"; then
    tail -n 80 "$log" >&2
    exit 1
  fi
  echo "$subject: $(tail -n 1 "$log"), $(grep -a DONE "$log" | grep -o 'cov: [0-9]*')"
done
