#!/usr/bin/env bash
# real_slurm.sh FOLDER [--accounting] SETTING...: runs a real Slurm until this script is ended.
#
# Start it as root in a network namespace of your own. Each SETTING is a line of slurm.conf, and one
# of them must name the nodes, as `NodeName=n1 CPUs=4`. With SLURM_CONF=FOLDER/slurm.conf, Slurm's
# commands reach it once FOLDER/ready is there. --accounting adds the database that sacct needs.
set -euo pipefail
cd "$1" && shift
folder=$PWD host=$(hostname -s) nodes=() daemons=() accounting=
export SLURM_CONF=$folder/slurm.conf PATH=/usr/sbin:/usr/bin:/sbin:/bin
[[ $1 != --accounting ]] || { accounting=1 && shift; }
# Slurm's daemons listen only on a machine that has some address besides 127.0.0.1.
if [[ $(ip -o address show scope global) == "" ]]; then
  ip link set lo up
  ip address add 10.255.0.1/32 dev lo
fi

trap 'kill "${daemons[@]}" 2>/dev/null; wait' EXIT
start() {
  setpriv --pdeathsig KILL "$@" >>"$1.log" 2>&1 &
  daemons+=($!)
}
await() {
  local deadline=$((SECONDS + 60))
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || { echo "gave up on: $*" && tail ./*.log && exit 1; } >&2
    sleep 0.05
  done
}

{
  cat <<END
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$folder/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool-%n
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd-%n.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
ReturnToService=2
END
  [[ ! $accounting ]] || printf '%s\n' AccountingStorageType=accounting_storage/slurmdbd \
    AccountingStorageHost=127.0.0.1 "AccountingStoragePass=$folder/munge.sock" AccountingStoreFlags=job_comment
  for setting; do
    if [[ $setting =~ ^NodeName=([^ ]+) ]]; then
      nodes+=("${BASH_REMATCH[1]}")
      setting+=" NodeHostname=$host NodeAddr=127.0.0.1 Port=$((7000 + ${#nodes[@]}))"
    fi
    echo "$setting"
  done
} >slurm.conf

mkdir -m 700 state
mungekey --create --keyfile munge.key
start munged --foreground --force --key-file munge.key --socket "$folder/munge.sock" \
  --pid-file munge.pid --seed-file munge.seed
await test -S munge.sock

if [[ $accounting ]]; then
  mkdir database
  start mariadbd --no-defaults --user=root --datadir="$folder/database" --socket="$folder/database.sock" \
    --bind-address=127.0.0.1 --skip-grant-tables --innodb-flush-log-at-trx-commit=0
  await mariadb --no-defaults --socket="$folder/database.sock" -e 'create database slurm_acct_db'
  (umask 077 && printf '%s\n' AuthType=auth/munge "AuthInfo=socket=$folder/munge.sock" "DbdHost=$host" \
    DbdAddr=127.0.0.1 SlurmUser=root "PidFile=$folder/slurmdbd.pid" StorageType=accounting_storage/mysql \
    StorageHost=127.0.0.1 StorageUser=root >slurmdbd.conf)
  start slurmdbd -D
  await sacctmgr --immediate add cluster test
fi

start slurmctld -D -c -i
for node in "${nodes[@]}"; do start slurmd -D -N "$node"; done
all_are_idle() { [[ $(sinfo --noheader --format=%t) == idle ]]; }
await all_are_idle
touch ready
wait -n
