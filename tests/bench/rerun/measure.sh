# shellcheck shell=bash
# How long it takes to find that there is nothing to do: one task for each of many files, all up to
# date, beside make and Snakemake on the same files. Muster's time is all of `jobclient run --local`,
# with the start of its cluster.
source tests/bench/harness.sh

files=$(sized 100000 5000)
rounds=$(sized 3 1)
snakemake=$PWD/build/snakemake/bin/snakemake

install_packages make python3-venv
build_targets jobtracker tasktracker jobclient
[[ -x $snakemake ]] || { python3 -m venv build/snakemake && build/snakemake/bin/pip install -q snakemake; } >&2

cd "$scratch" || exit
mkdir in
seq "$files" >items
awk '{ file = "in/" $1; print > file; close(file) }' items
cat >Makefile <<'END'
MAKEFLAGS += --no-builtin-rules
all: $(addprefix out/,$(file <items))
out/%: in/% ; cp $< $@
END
cat >Snakefile <<'END'
rule all:
    input: expand("out/{item}", item=open("items").read().split())
rule copy:
    input: "in/{item}"
    output: "out/{item}"
    shell: "cp {input} {output}"
END

run_muster() {
  TMPDIR=$scratch jobclient run --local --lines items --needs 'in/{}' --creates 'out/{}' -- cp 'in/{}' 'out/{}'
}
run_make() { make -j2; }
run_snakemake() { XDG_CACHE_HOME=$scratch/cache "$snakemake" --cores 2 --quiet all; }
outputs() { find out -type f ! -path '*/.muster/*' -printf '%p %T@\n' | sort | cksum; }

timed first run_muster
# shellcheck disable=SC2154  # `timed` sets these.
sample first_run_s "$first / 1e6"
made=$(outputs)
for ((round = 1; round <= rounds; round++)); do
  echo "round $round of $rounds" >&2
  for name in muster make; do timed "$name" "run_$name"; done
  # shellcheck disable=SC2154
  sample muster_s "$muster / 1e6" && sample make_s "$make / 1e6"
  sample rerun_time_vs_make "$muster / $make"
done
timed peer run_snakemake  # Once, since it takes minutes.
# shellcheck disable=SC2154
sample snakemake_s "$peer / 1e6"
sample rerun_speed_vs_snakemake "$peer / $muster"
[[ $(outputs) == "$made" ]] || { echo "a rerun has written outputs" >&2 && exit 1; }

report
