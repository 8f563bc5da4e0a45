# shellcheck shell=bash disable=SC2034  # The scripts that source this file use the lists.
# Every distribution package that Muster needs, by its name on Debian and Ubuntu.

system=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release 2>/dev/null || true)

# Debian 12's default Boost is too old.
boost=
[[ $system != bookworm ]] || boost=1.81

build_packages=(
  g++ cmake ninja-build
  "libboost$boost-dev" libcli11-dev libcsv-dev libfmt-dev libspdlog-dev libsqlite3-dev libssl-dev
  libarchive-dev libbz2-dev libtomlplusplus-dev libxxhash-dev nlohmann-json3-dev zlib1g-dev
  libhwloc-dev libpq-dev
)
test_packages=(
  ccache faketime iproute2 jq libgmock-dev libgtest-dev librapidcheck-dev nftables parallel procps
  curl openssl python3 python3-jsonschema python3-yaml strace util-linux xz-utils zstd
  bash-completion bsdutils git man-db minimap2 python3-dev python3-venv samtools systemd zsh
  libmpich-dev libopenmpi-dev mpich openmpi-bin make mariadb-client-core mariadb-server-core
)
# Ubuntu has Chromium only as a snap; without one, the dashboard's tests are skipped.
browser_packages=(fonts-dejavu-core python3-selenium)
! grep -qsx ID=debian /etc/os-release || browser_packages+=(chromium chromium-driver firefox-esr)
packaging_packages=(dpkg-dev file patchelf)
full_test_packages=("${packaging_packages[@]}" debootstrap lintian r-cran-batchtools)
# From conda-forge, since Debian has no kube-apiserver or geckodriver, its kubectl and Compose are too
# old, and its nginx would start a service.
conda_packages=(docker-compose geckodriver kubernetes-client nginx)
full_conda_packages=(etcd kubernetes-server)
# For `--full`. PyPI's build brings gigabytes of GPU libraries.
torch_conda_packages=(pytorch-cpu)
# What the benchmarks compare Muster with.
peer_packages=(parallel)
peer_conda_packages=(ndcctools)
fuzz_packages=(clang-19 libclang-rt-19-dev)
lint_packages=(clang-19 clang-format-19 clang-tidy-19 git shellcheck)
command -v npm >/dev/null || lint_packages+=(npm)

# install_packages NAME...: installs those that are missing. Without apt, it only names them.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This needs your system's equivalents of these Debian packages: $*" >&2
    return
  fi
  if [[ $system =~ ^(buster|bullseye|focal|jammy)$ ]]; then
    echo "This system's packages are too old: Muster needs Debian 12 or Ubuntu 24.04, or later." >&2
    echo "With g++ 12, CMake 3.25 and Boost 1.81 from elsewhere, run cmake yourself." >&2
    return 1
  fi

  local package missing=() sudo=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || sudo=(sudo)
  local apt=("${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=120)
  # One broken source fails the update, though the others may have all that is needed.
  "${apt[@]}" update >&2 || true
  if ! "${apt[@]}" install -y --no-install-recommends --no-remove "${missing[@]}" >&2; then
    echo "Cannot install them. Run this as root, then try again:" >&2
    echo "  apt-get install ${missing[*]}" >&2
    return 1
  fi
}

# install_python_packages FOLDER REQUIREMENTS: makes a virtual environment there that has them.
install_python_packages() {
  ! cmp -s "$2" "$1/requirements.txt" || return 0
  install_packages python3-dev python3-venv
  local python=/usr/bin/python3
  [[ -x $python ]] || python=python3
  $python -m venv "$1" && "$1/bin/pip" install --quiet --requirement "$2" >&2 && cp "$2" "$1/requirements.txt"
}

# install_postgres: the tests start servers of their own, so the package is told to make and start none.
install_postgres() (
  ! compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null || return 0
  command -v apt-get >/dev/null || { install_packages postgresql; return; }
  sudo=() setting=/etc/postgresql-common/createcluster.d/muster-tests.conf
  ((EUID == 0)) || sudo=(sudo)
  trap '"${sudo[@]}" rm -f $setting' EXIT
  echo 'create_main_cluster = false' | "${sudo[@]}" install -D -m 644 /dev/stdin $setting
  install_packages postgresql
)

# install_slurm: the tests start daemons of their own, so the new packages' services are kept from it.
install_slurm() (
  daemons=(munge slurmctld slurmd slurmdbd) new=() sudo=() policy=/usr/sbin/policy-rc.d
  for daemon in "${daemons[@]}"; do
    compgen -G "/usr/sbin/$daemon*" >/dev/null || new+=("$daemon")
  done
  ((${#new[@]})) || return 0
  command -v apt-get >/dev/null || { install_packages "${new[@]}"; return; }
  ((EUID == 0)) || sudo=(sudo)
  if [[ ! -e $policy ]]; then
    trap '"${sudo[@]}" rm -f $policy' EXIT
    printf '#!/bin/sh\nexit 101\n' | "${sudo[@]}" install /dev/stdin $policy
  fi
  install_packages "${new[@]}" slurm-client || return
  "${sudo[@]}" systemctl --quiet disable "${new[@]}"
)

# unpack_prometheus FOLDER: the tests need its two programs, but installing it would start a service.
unpack_prometheus() (
  [[ ! -x $1/usr/bin/promtool ]] || return 0
  if ! command -v apt-get >/dev/null; then
    echo "The tests need prometheus and promtool on the PATH." >&2
    return
  fi
  mkdir -p "$1" && cd "$1" || return
  apt-cache show prometheus &>/dev/null || ((EUID != 0)) || apt-get -q update >&2
  # Later systems have promtool in a package of its own.
  apt-cache pkgnames prom | grep -Ex 'prometheus|promtool' | xargs apt-get -q download >&2
  for package in *.deb; do dpkg-deb --extract "$package" . && rm "$package" || return; done
)

# install_from_conda FOLDER NAME...: without micromamba, the tests look for the programs on the PATH.
install_from_conda() {
  local folder=$1 package verb=create
  shift
  command -v micromamba >/dev/null || return 0
  [[ ! -d $folder/conda-meta ]] || verb=install
  for package; do
    compgen -G "$folder/conda-meta/$package-[0-9]*" >/dev/null && continue
    micromamba $verb --quiet --yes --prefix "$folder" --override-channels -c conda-forge "$@" >&2
    return
  done
}
