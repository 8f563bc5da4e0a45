#!/usr/bin/env bash
# Installs Muster with pip, into new environments outside the checkout, and uses it there.
#
#   wheel_test.sh PYTHON           from a wheel that is built here
#   wheel_test.sh --git PYTHON     from the URL of a git repository that has these sources
#   wheel_test.sh --conda 3.N      as the first, with that version; it also runs the package's tests
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH MUSTER_ACCESS
export MUSTER_DIR=$scratch/cluster XDG_STATE_HOME=$scratch/state

python=${2-$1}
if [[ $1 == --conda ]]; then
  command -v micromamba >/dev/null || { echo "This needs micromamba." && exit 77; }
  python=$root/build/unpacked/python-$2/bin/python
  [[ -x $python ]] ||
    micromamba create --quiet --yes --prefix "${python%/bin/python}" --override-channels -c conda-forge "python=$2"
fi

"$python" -m venv "$scratch/venv"
# A copy whose build folder lies where the checkout's does, so that ccache has most of it.
mkdir "$scratch/source"
git -C "$root" ls-files -z --cached --others --exclude-standard |
  tar -C "$root" --null --ignore-failed-read --files-from - -cf - | tar -C "$scratch/source" -xf -
pip=("$scratch/venv/bin/pip" --quiet --disable-pip-version-check)
if [[ $1 == --git ]]; then
  git=(git -C "$scratch/source" -c user.name=test -c user.email=test@localhost)
  "${git[@]}" init --quiet && "${git[@]}" add --all && "${git[@]}" commit --quiet --message sources
  "${pip[@]}" install --config-settings build-dir=build "git+file://$scratch/source"
else
  "${pip[@]}" wheel --config-settings build-dir=build --no-deps --wheel-dir "$scratch" "$scratch/source"
  "${pip[@]}" install "$scratch"/muster-*.whl
fi
rm -rf "$scratch/source"

cd "$scratch"
export PATH=$scratch/venv/bin:$PATH
foreign=$(ldd venv/bin/{jobtracker,tasktracker,jobclient} venv/lib/python*/site-packages/muster/_native*.so |
  grep ' => ' | grep -v "=> $scratch/" | grep -Ev '^\s(lib(c|m|resolv)\.so|/)' || true)
[[ -z $foreign ]] || { echo "These come from the system: $foreign" && exit 1; }

[[ $(python "$root/docs/examples/python/score.py") == 333328333350000 ]]
[[ $(jobclient run --local -- echo hello </dev/null) == hello ]]
[[ $("$(jobclient slurm-path)/sbatch" --version) == slurm* && ! -e venv/bin/sbatch ]]

if [[ $1 == --conda ]]; then
  pip install --quiet pytest pytest-timeout numpy scipy
  pytest -q "$root"/tests/python/{calls,client,identity,program_end,values}_test.py
fi
