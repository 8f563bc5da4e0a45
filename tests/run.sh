#!/usr/bin/env bash
# Installs the packages that are missing, builds everything and runs the tests.
#
#   tests/run.sh [--full] [--no-skips] [CTEST_OPTION...]
#
# --full adds the slow tests, those with the label "full". To pick tests, give -R REGEX or -L LABEL.
# A test that needs what this machine or user lacks is skipped. With --no-skips, that is a failure.
set -euo pipefail
cd "$(dirname "$0")/.."
source deploy/packages.sh

selection=(--label-exclude full)
ctest=ctest
while [[ ${1-} == --full || ${1-} == --no-skips ]]; do
  if [[ $1 == --full ]]; then
    selection=()
    test_packages+=("${full_test_packages[@]}")
    conda_packages+=("${full_conda_packages[@]}")
  else
    ctest=tests/ctest_no_skips.sh
  fi
  shift
done

install_packages "${build_packages[@]}" "${test_packages[@]}" "${fuzz_packages[@]}" \
  "${browser_packages[@]}"
install_postgres
install_slurm
unpack_prometheus build/unpacked/prometheus
install_from_conda "$PWD/build/unpacked/conda" "${conda_packages[@]}"
((${#selection[@]})) || install_from_conda "$PWD/build/unpacked/torch" "${torch_conda_packages[@]}"
install_python_packages build/venv tests/python/requirements.txt
install_python_packages build/tools tests/slurm/requirements.txt
((${#selection[@]})) || install_python_packages build/more-tools tests/slurm/full_requirements.txt
cmake --preset default --log-level=WARNING -DMUSTER_TESTS=ON -DMUSTER_PYTHON=ON \
  -DPython_EXECUTABLE="$PWD/build/venv/bin/python"
cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
exec "$ctest" --preset default --parallel "$(nproc)" --no-tests=error "${selection[@]}" "$@"
