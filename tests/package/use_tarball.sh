#!/usr/bin/env bash
# Runs as a user who is not root, in a bare tree. Uses the tarball from the home folder.
set -euo pipefail
# shellcheck source=tests/package/support.sh
source "$(dirname "$0")/support.sh"
cd ~
((EUID != 0))
expect "$(/sbin/ldconfig -p | grep -E 'lib(fmt|spdlog|sqlite3|archive)')" ""

# As the manual has it. A private folder stays private, and a link to a larger disk stays a link.
mkdir -p .local large
mkdir -m 700 .local/share
ln -s ../large .local/lib
tar -xzf /opt/muster-*.tar.gz -C .local --strip-components 1
expect "$(stat -c '%a %F' .local/{share,lib})" $'700 directory\n777 symbolic link'
expect "$(.local/bin/jobclient run --local -- echo works)" works

tar -xzf /opt/muster-*.tar.gz
mv muster-* 'moved here'
mkdir bin
ln -s ~/'moved here'/bin/* bin
PATH=~/bin:$PATH
expect "$("$(jobclient slurm-path)/sbatch" --version)" "slurm 22.05.8"

# The libraries of a task's parent, the runner, that are not the tarball's.
foreign_libraries() {
  # shellcheck disable=SC2016  # The task expands it.
  jobclient run --local --shell 'cat /proc/$PPID/maps' >"$work/maps"
  grep -q libcrypto "$work/maps"
  sed -nE '/moved here/d; s|.*/(lib[^/]*)\.so.*|\1|p' "$work/maps" | sort -u | xargs
}

# Even of those that the bare tree happens to have, none is taken from it but glibc's.
expect "$(ldd 'moved here'/bin/* | sed -nE '/moved here/d; s/^\t(\S*)\.so\S* =>.*/\1/p' |
  grep -vxE 'lib(c|m|resolv)')" ""

/opt/real_job.sh --local
expect "$(foreign_libraries)" "libc libm"
expect "$(jobclient run --local -- env | grep -E '^(LD_|OPENSSL)')" ""

# Over TLS, by a host name, with a library of the same name in the user's way.
mkdir other
touch other/libcrypto.so.3
export LD_LIBRARY_PATH=~/other
over_tls() {
  jobtracker --dir "$work/$1" --listen localhost &
  jobclient --dir "$work/$1" --connect-timeout 60 list
  tasktracker --dir "$work/$1" --access "$work/$1/tracker-access.json" &
  /opt/real_job.sh --access "$work/$1/access.json"
  jobclient --dir "$work/$1" admin shutdown --trackers
  wait
}
over_tls first

'moved here/lib/muster/use-own-glibc'
expect "$(foreign_libraries)" ""
mv 'moved here' 'moved here again'
'moved here again/lib/muster/use-own-glibc'
PATH=~/'moved here again/bin':$PATH
over_tls second
