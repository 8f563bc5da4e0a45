"""Snakemake with its Slurm plugin."""

from pathlib import Path

import pytest
from shell import job_that_wrote, recipe, sh, write
from support import wait_until

pytestmark = pytest.mark.timeout(600)


def test_a_run_goes_on_through_a_killed_jobtracker_and_no_job_runs_twice(cluster):
    write(
        "Snakefile",
        """
        rule total:
            input: expand("{sample}.count", sample=["a", "b", "c"])
            output: "total"
            shell: "echo total >>runs; cat {input} >{output}"

        rule count:
            output: "{sample}.count"
            threads: 2
            resources: runtime=10, mem_mb=1000
            shell:
                "echo {wildcards.sample} >>runs; until test -e go; do sleep 0.05; done; "
                "echo {wildcards.sample} $SLURM_CPUS_PER_TASK >{output}"
        """,
    )
    run = cluster.start_shell(recipe("Snakemake"))
    wait_until(lambda: Path("runs").exists() and len(Path("runs").read_text().split()) == 2, 90)
    cluster.jobtracker.kill()
    cluster.jobtracker.wait()
    Path("go").touch()
    wait_until(lambda: len(list(Path().glob("*.count"))) == 2)
    wait_until(lambda: sh("pgrep -x sacct || true"))
    cluster.start_jobtracker()
    cluster.finish(run)
    assert Path("total").read_text() == "a 2\nb 2\nc 2\n"
    assert sorted(Path("runs").read_text().split()) == ["a", "b", "c", "total"]


def test_it_sees_a_failure_a_cancel_and_a_time_limit(cluster):
    write(
        "Snakefile",
        """
        rule all:
            input: "fails", "cancelled.slow", "late.slow"

        rule fails:
            output: "fails"
            shell: "exit 3"

        rule slow:
            output: "{name}.slow"
            shell: "echo $SLURM_JOB_ID >{wildcards.name}.id; sleep 500"
        """,
    )
    run = cluster.start_shell(recipe("Snakemake").strip() + " --keep-going")
    cancelled, late = job_that_wrote("cancelled.id"), job_that_wrote("late.id")
    sh(f"scancel {cancelled}; jobclient set {late} --time-limit 1ms")
    log = cluster.finish(run, status=1)
    assert f"SLURM-job '{cancelled}' failed, SLURM status is: 'CANCELLED'" in log
    assert f"SLURM-job '{late}' failed, SLURM status is: 'TIMEOUT'" in log
    assert "SLURM status is: 'FAILED'" in log
