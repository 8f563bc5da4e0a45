# shellcheck shell=bash
# For the tests' scripts. They work on Slurm and on Muster alike.

# await COMMAND...: repeats it until it succeeds.
await() {
  local deadline=$((SECONDS + 120))
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || { echo "gave up on: $*" >&2 && exit 99; }
    sleep 0.05
  done
}

# submit OPTION...: sets $id.
submit() { id=$(sbatch --parsable "$@") || exit; }

has_state() { [[ $(squeue -h -t all -j "$1" -o %T | sort -u) == "$2" ]]; }
has_ended() { [[ ! $(squeue -h -j "$1" -t PD,R,CG) ]]; }
is_accounted() { [[ $(sacct -nP -j "$id" -o jobname,state) =~ batch\| && ! $(sacct -nP -j "$id" -o jobname,state) =~ allocation|RUNNING|PENDING ]]; }

running() { await has_state "${1-$id}" RUNNING; }
ended() { await has_ended "${1-$id}"; }
accounted() { ended "$id" && await is_accounted; }

# run OPTION...: submits, and waits for the end.
run() { submit "$@" && ended "$id"; }

# field NAME...: those of `scontrol show job`.
field() {
  local name
  for name; do scontrol show job "$id" | grep -oP "(?<=^| )$name=\S*"; done
}

# script LINE...: writes job.sh.
script() { printf '%s\n' '#!/bin/bash' "$@" >job.sh; }

# The variables that say what a job has, without those of its place or of Slurm's daemons.
variables() {
  env | grep -E '^(SLURM|ENVIRONMENT=|TMPDIR=)' |
    grep -vE '^SLURM_(CONF|CLUSTER_NAME|JOB_ACCOUNT|JOB_QOS|NODE_ALIASES|TOPOLOGY_ADDR|WORKING_CLUSTER|TASK_PID|DISTRIBUTION|JOB_CPUS_PER_NODE_PACK|LAUNCH_NODE|SRUN_COMM|STEP_LAUNCHER|UMASK|GET_USER_ENV|LABELIO)' |
    sort
}
export -f variables
