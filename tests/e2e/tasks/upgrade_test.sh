#!/usr/bin/env bash
# Starts jobs on the newest release, and upgrades the jobtracker under the running tasks and then
# the tasktracker. Usage: upgrade_test.sh BUILD_DIR
set -euo pipefail
new=$1/bin
cd "$(dirname "$0")/../../.."
source tests/release.sh
old=$(build_release)
source tests/package/support.sh
cd "$work"
export MUSTER_DIR=$work/cluster
unset MUSTER_ACCESS OMP_NUM_THREADS

has_lines() { [[ $(wc -l <"$1") == "$2" ]]; }
says() { [[ $("$new/jobclient" "${@:2}") == *"$1"* ]]; }

"$old/jobtracker" --listen off &
jobtracker=$!
await "$old/jobclient" list
"$old/tasktracker" --name node --cpus 2 &
tasktracker=$!

# shellcheck disable=SC2016  # The tasks expand these.
{
  "$old/jobclient" submit --array 1-20 --time-limit 2m --shell \
    'echo {} >> started; until [ -e go ]; do sleep 0.05; done; echo {}'
  # Each of these would be refused now, or mean something else.
  "$old/jobclient" submit --hold --export none --env 'TEXT={}' --stdout 'out-%j' --shell \
    'sleep 91 & echo "$TEXT {-1} [$OMP_NUM_THREADS] $0 $SITE"; perl -le "print q({})"' ::: 'a b'
  "$old/jobclient" submit --hold --submit-key once --array 08-09 -- echo {}
} >ids
expect "$(cat ids)" $'1\n2\n3'
await has_lines started 2
expect "$("$new/jobclient" submit -- true 2>&1 | grep -c 'upgrade it')" 1
expect "$("$new/tasktracker" --name early --label early=yes --reserved 2>&1 | grep -c 'upgrade it')" 1

"$old/jobclient" admin shutdown
wait $jobtracker
"$new/jobtracker" --listen off &
await says active trackers
await says 'needs an upgrade' trackers
expect "$(umask 077 && "$new/jobclient" submit --shell 'touch private')" 4
says 'node needs an upgrade' why 4

touch go
"$new/jobclient" wait 1 --timeout 1m
expect "$("$new/jobclient" logs 1)" "$(seq 20)"
expect "$(sort -n started)" "$(seq 20)"
expect "$("$new/jobclient" --json tasks 1 | jq -c 'map(.attempts | length) | unique')" '[1]'
expect "$("$new/jobclient" --json status 4 | jq -r .state)" pending

kill $tasktracker
wait $tasktracker
SITE=lab "$new/tasktracker" --name node --cpus 2 &
"$new/jobclient" release 2
"$new/jobclient" release 3
"$new/jobclient" wait 2 3 4 --timeout 1m
expect "$(cat 'out-%j')" $'{} {-1} [] /bin/sh lab\na b'
expect "$("$new/jobclient" logs 3)" $'8\n9'
expect "$("$new/jobclient" submit --hold --submit-key once --array 8-9 -- echo {})" 3
expect "$(stat -c %a private)" 600
expect "$("$new/jobclient" --json trackers | jq -r '.[].problem')" ''
