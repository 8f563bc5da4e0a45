#!/usr/bin/env bash
# isolated.sh COMMAND...: runs it in network and process namespaces of its own, so that it reaches no
# other Slurm and leaves no process behind. Exits with 77 if this user cannot have those.
set -euo pipefail
namespaces=(unshare --net --pid --fork --kill-child --mount-proc)
"${namespaces[@]}" true 2>/dev/null || { echo "This needs root." && exit 77; }

# The shell stays, and reaps the orphans.
exec "${namespaces[@]}" bash -c 'ip link set lo up && "$@"; exit $?' - "$@"
