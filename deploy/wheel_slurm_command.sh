#!/bin/bash -p
# In a wheel, each of Slurm's commands is this script: it runs jobclient under the script's name.
script=$0
[[ ! -L $script ]] || script=$(readlink -f "$script")
exec -a "$0" "${script%/*}/../../../bin/jobclient" "$@"
