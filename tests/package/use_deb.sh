#!/usr/bin/env bash
# Runs as root in a bare tree that has the .deb. Starts the daemons as their units say.
set -euo pipefail
# shellcheck source=tests/package/support.sh
source "$(dirname "$0")/support.sh"
cd /root  # As under sudo, the services' users cannot enter it.

# start DAEMON
start() {
  local unit=/usr/lib/systemd/system/muster-$1.service user command
  setting() { sed -n "s/^$1=//p" "$unit"; }
  user=$(setting User)
  install -d -o "$user" -g "$user" -m "$(setting StateDirectoryMode)" "/var/lib/$(setting StateDirectory)"
  command=$(setting ExecStart)
  [[ $command != '!'* ]] || user=root
  # shellcheck disable=SC2086  # A command line.
  env --chdir / setpriv --reuid "$user" --regid "$user" --init-groups ${command#!} &
}

as_owner() { runuser -u muster -- jobclient --dir /var/lib/muster "$@"; }

start jobtracker
as_owner --connect-timeout 60 list
install -m 600 -o muster-task /var/lib/muster/tracker-access.json /etc/muster/
start tasktracker

expect "$(as_owner run --cwd /tmp -- id -un)" muster-task
expect "$(as_owner run --cwd /tmp --shell 'cat /var/lib/muster/access.json 2>&1 || true')" \
  "cat: /var/lib/muster/access.json: Permission denied"
as_owner admin add-user ana --os-user ana >ana.json
install -m 600 -o ana ana.json /home/ana
cd /home/ana
expect "$(runuser -u ana -- jobclient --access ana.json run -- id -un)" ana
expect "$(runuser -u ana -- env MUSTER_ACCESS=ana.json "$(jobclient slurm-path)/srun" -D /tmp id -un </dev/null)" ana
runuser -u ana -- /opt/real_job.sh --access /home/ana/ana.json
runuser -u ana -- /opt/real_job.sh --local
as_owner admin shutdown --trackers
wait

expect "$(type -P sbatch || true)" ""
ls /usr/share/{man/man1/jobclient-submit.1.gz,zsh/vendor-completions/_muster}
