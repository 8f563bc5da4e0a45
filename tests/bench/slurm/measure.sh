# shellcheck shell=bash
# Muster's sbatch against a real Slurm's, and what squeue and sacct cost beside many finished jobs.
source tests/bench/harness.sh

if [[ ! ${MUSTER_BENCH_IS_ISOLATED-} ]]; then
  install_slurm
  build_targets jobtracker tasktracker jobclient add_finished
  MUSTER_BENCH_IS_ISOLATED=1 tests/slurm/isolated.sh bash tests/bench/slurm/measure.sh "$@"
  exit
fi

jobs=$(sized 1000 100) rounds=$(sized 3 1) finished=$(sized 1000000 50000)
commands=$(jobclient slurm-path)
muster() { PATH=$commands:$PATH "$@"; }

# start_slurm NAME CPUS: with no accounting, logging or backfill, and a scheduler that never pauses.
start_slurm() {
  mkdir "$scratch/$1"
  tests/slurm/real_slurm.sh "$scratch/$1" SchedulerType=sched/builtin SelectTypeParameters=CR_CPU \
    SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1 \
    SlurmctldDebug=error SlurmdDebug=error "NodeName=n1 CPUs=$2" 'PartitionName=all Nodes=ALL Default=YES' &
  slurm=$!
  export SLURM_CONF=$scratch/$1/slurm.conf
  await test -e "$scratch/$1/ready"
}
stop_slurm() { kill "$slurm" && { wait "$slurm" || true; }; }

# Each job appends a byte to its output, which shows that all have run.
await_all() {
  while [[ $(squeue -h) ]]; do sleep 0.02; done
  (($(stat -c %s "$scratch/out") == $1)) && rm "$scratch/out"
}
submit() { sbatch -Q -o "$scratch/out" --open-mode=append --wrap echo "$@"; }
one_by_one() {
  for ((call = 0; call < $1; call++)); do submit; done
  await_all "$1"
}
as_array() { submit --array "1-$1" && await_all "$1"; }

jobtracker --log-level warning &
jobclient --connect-timeout 1m trackers >/dev/null
tasktracker --cpus "$(nproc)" --work-dir "$scratch/work" --log-level warning &
muster await srun --input=none true

slurm_time=0 muster_time=0
for ((round = 0; round < rounds; round++)); do
  # Slurm fills a free CPU only about once a second, so it is far quicker if told of many more.
  start_slurm "many$round" 64
  for way in one_by_one as_array; do
    timed slurm_time $way "$jobs"
    timed muster_time muster $way "$jobs"
    sample ${way}_slurm_jobs_per_s "1e6 * $jobs / $slurm_time"
    sample ${way}_muster_jobs_per_s "1e6 * $jobs / $muster_time"
    sample ${way}_rate_vs_slurm "$slurm_time / $muster_time"
  done
  stop_slurm
done
start_slurm few "$(nproc)"
timed slurm_time one_by_one 20
sample slurm_with_true_cpus_jobs_per_s "1e6 * 20 / $slurm_time"
stop_slurm

# Two clusters with the same 100 jobs that wait; one has all the finished jobs before those.
for name in empty full; do
  export MUSTER_DIR=$scratch/$name
  jobtracker --log-level warning &
  jobclient --connect-timeout 1m admin shutdown && wait $!
  [[ $name == empty ]] || add_finished "$MUSTER_DIR" "$finished" 1
  jobtracker --log-level warning &
  jobclient --connect-timeout 5m trackers >/dev/null
  for _ in {1..100}; do muster sbatch --parsable --hold --wrap true; done 2>/dev/null | paste -sd, >"$scratch/$name.ids"
done
repeat() { for _ in {1..50}; do MUSTER_DIR=$scratch/$1 muster "${@:2}"; done; }
empty_time=0 full_time=0
for ((round = 0; round < 5; round++)); do
  for listing in squeue squeue_of_all_states sacct; do
    for name in empty full; do
      case $listing in
        squeue) words=(squeue) ;;
        squeue_of_all_states) words=(squeue -t all) ;;
        sacct) words=(sacct -j "$(<"$scratch/$name.ids")") ;;
      esac
      timed "${name}_time" repeat $name "${words[@]}"
    done
    sample ${listing}_ms "$full_time / 50e3"
    sample ${listing}_cost_vs_empty_store "$full_time / $empty_time"
  done
done

report
