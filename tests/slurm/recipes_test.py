"""The commands that tools send which are not run here, and the recipes that need no Slurm tool."""

import re
from pathlib import Path

from shell import TOOLS, recipe, sh, write


def submit_as_nextflow(name, body, *directives):
    Path(name).mkdir()
    lines = [f"-J nf-{name}", f"-o {Path.cwd()}/{name}/.command.log", "--no-requeue"]
    lines += ["--signal B:USR2@30", "-c 1", "-t 00:10:00", "--mem 4096M", "-p long", "-A lab"]
    header = "".join(f"#SBATCH {line}\n" for line in [*lines, *directives])
    traps = "trap 'echo $? >.exitcode' EXIT\ntrap 'exit 140' USR2\ntrap 'exit 143' TERM INT\n"
    write(f"{name}/.command.run", f"#!/bin/bash\n{header}{traps}touch up; ({body}) & wait $!\n")
    return re.fullmatch(r"Submitted batch job (\d+)\n", sh("sbatch .command.run 2>&1", cwd=name))[1]


def test_nextflow(cluster):
    good = submit_as_nextflow("good", "echo $SLURM_ARRAY_TASK_ID >>../indices", "--array 0-1")
    bad = submit_as_nextflow("bad", "exit 3")
    cancelled = submit_as_nextflow("cancelled", "sleep 100")
    late = submit_as_nextflow("late", "sleep 100")
    sh(f"await test -e cancelled/up -a -e late/up; running {late}; scancel {cancelled}")
    sh(f"jobclient set {late} --time-limit 30001ms; for id in 1 2 3 4; do ended; done")

    states = f"{good}_0 CD\n{good}_1 CD\n{bad} F\n{cancelled} CA\n{late} F".split("\n")
    for filters in ("-p long -u $USER", "--only-job-state"):
        assert sorted(sh(f"squeue --noheader -o '%i %t' -t all {filters}").splitlines()) == states
    assert sh("cat {bad,cancelled,late}/.exitcode; sort indices").split() == "3 143 140 0 1".split()


def test_psij(cluster):
    write(
        "job.sh",
        """
        #!/bin/bash
        #SBATCH --job-name="a b"
        #SBATCH -e /dev/null
        #SBATCH -o /dev/null
        #SBATCH --export=NONE --exclusive --nodes=1 --mem=1024000K --time=0:10:0
        { scontrol show hostnames; srun -n1 printenv SLURM_JOB_ID; } >out
        """,
    )
    assert sh("sbatch -W job.sh; cat out") == "Submitted batch job 1\nn1\n1\n"
    sh("sbatch -H -a 1-2 job.sh; scancel -Q 1")
    rows = sh("squeue -O JobArrayID,StateCompact,Reason -t all --me").splitlines()[1:]
    assert [row.split() for row in rows] == [["1", "CD", "None"], ["2_[1-2]", "PD", "JobHeldUser"]]
    assert sh("squeue --me -o %i -h -r -t all").split() == ["1", "2_1", "2_2"]


def test_clustermq(cluster):
    directives = "--job-name=cmq7 --output=/dev/null --error=/dev/null --mem-per-cpu=4096"
    sh(f"script '#SBATCH {directives} --array=1-2' 'sleep 100'; sbatch <job.sh; running 1")
    assert sh("scancel --name cmq7; ended 1; sacct -nXP -o state") == "CANCELLED\nCANCELLED\n"


def test_snakemake_7_and_toil_5(cluster):
    assert sh("sbatch -J x --export=ALL --wrap='exit 2' 2>&1; ended 1") == "Submitted batch job 1\n"
    assert sh("sacct -nu $USER -o Account%20").strip() == ""
    assert sh("sacct -P -n --format=JobIdRaw,State -j 1").startswith("1|FAILED\n")
    assert " JobState=FAILED " in sh("scontrol show jobid -dd 1")
    assert sh("sacct -n -j 1 --format JobIDRaw,State,ExitCode -P -S 1970-01-01").startswith(
        "1|FAILED|2:0\n"
    )


def test_make(cluster):
    rules = "all: a b\n\tcat a b >$@\nb: private override .SHELLFLAGS = --input=none -c 2 bash -c\n"
    write("Makefile", rules + "a b:\n\techo $@ $$MUSTER_CPUS >$@\n")
    sh(recipe("make"))
    assert (Path("all").read_text(), len(cluster.json("list"))) == ("a 1\nb 2\n", 3)


def test_a_generic_hook(cluster):
    write("Snakefile", 'rule one:\n  output: "one"\n  shell: "echo $MUSTER_JOB >{output}"\n')
    sh(
        f"PATH={TOOLS}:${{PATH#*:}}; "
        + recipe("A generic hook").strip()
        + " --seconds-between-status-checks 1"
    )
    assert Path("one").read_text() == "1\n"
    sh("jobclient submit --hold -- true; run --wrap false")
    words = [cluster.jobclient("status", job, "--word") for job in (1, 2, 3)]
    assert words == ["success\n", "running\n", "failed\n"]
