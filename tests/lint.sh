#!/usr/bin/env bash
# Checks all C++ with clang-format and clang-tidy, shell with shellcheck, Python with ruff and mypy,
# and the dashboard with Prettier, ESLint and tsc.
#
#   tests/lint.sh [REGEX]    REGEX picks the targets for clang-tidy
#
# clang-tidy spends most of its time in library headers, so it reads each target as one unity file.
# A file that has passed is skipped until it, anything that it includes, or the checks change.
set -euo pipefail
cd -P "$(dirname "$0")/.."
source deploy/packages.sh

passed=${XDG_CACHE_HOME:-$HOME/.cache}/muster-lint

project_files() {
  git ls-files --cached --others --exclude-standard -- "$@" |
    while read -r file; do [[ ! -e $file ]] || printf '%s\0' "$file"; done
}

# tidy FILE COMPILE_COMMAND. The key leaves out the checkout's path, so that checkouts share it.
tidy() {
  set -o pipefail
  local key findings
  key=$({
    clang-tidy-19 --version && cat .clang-tidy && echo "$2" && eval "$2 -w -E -frewrite-includes -o -"
  } | sed "s|$PWD||g" | sha256sum) || return 1
  key=${key%% *}
  [[ ! -e $passed/$key ]] || return 0

  if ! findings=$(clang-tidy-19 --quiet -p build/lint "$1" 2>&1); then
    echo "$findings"
    return 1
  fi
  touch "$passed/$key"
  echo "clang-tidy passed ${1#"$PWD/"} in $SECONDS s"
}

install_packages "${build_packages[@]}" "${test_packages[@]}" "${lint_packages[@]}"
install_python_packages build/venv tests/python/requirements.txt
cmake --preset lint --log-level=WARNING -DMUSTER_PYTHON=ON \
  -DPython_EXECUTABLE="$PWD/build/venv/bin/python" >/dev/null
mkdir -p "$passed"
export -f tidy
export passed

status=0
project_files '*.h' '*.cpp' | xargs -0 clang-format-19 --dry-run --Werror || status=1
project_files '*.sh' '*.bash' .ci/run deploy/debian/{postinst,postrm,prerm} |
  xargs -0 shellcheck --external-sources || status=1
build/venv/bin/ruff check --quiet || status=1
build/venv/bin/ruff format --quiet --check jobclient/python tests/python tests/slurm || status=1
build/venv/bin/mypy --no-error-summary || status=1
tests/dashboard/lint/run.sh || status=1
jq -j --arg pick "${1-}" '.[] | select(.file | test($pick) and (contains("/venv/") | not)) | .file, "\u0000", .command, "\u0000"' \
  build/lint/compile_commands.json |
  xargs -0 -r -n 2 -P "$(nproc)" bash -c 'tidy "$@"' tidy || status=1
((status == 0))
