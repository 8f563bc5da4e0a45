"""Toil."""

import pytest
from shell import MORE_TOOLS, job_that_wrote, recipe, sh, write

pytestmark = pytest.mark.timeout(600)

TOIL = f"PATH={MORE_TOOLS}:$PATH; mkdir logs; "
WORKFLOW = """
import os, pathlib, time
from toil.common import Toil
from toil.job import Job

def square(number):
    return number * number

def wait_as(path):
    pathlib.Path(path).write_text(os.environ["SLURM_JOB_ID"])
    time.sleep(500)

def fail():
    raise ValueError("on purpose")

def add(numbers, path):
    pathlib.Path(path).write_text(str(sum(numbers)))

if __name__ == "__main__":
    root = Job()
    {}
    with Toil(Job.Runner.getDefaultArgumentParser().parse_args()) as toil:
        toil.start(root)
"""


def test_the_recipe(cluster):
    squares = "[root.addChildFn(square, number).rv() for number in (2, 3)]"
    write(
        "workflow.py",
        WORKFLOW.format(f"root.addFollowOnFn(add, {squares}, os.path.abspath('total'))"),
    )
    sh(TOIL + recipe("Toil"))
    assert sh("cat total") == "13"


def test_it_sees_a_failure_a_cancel_and_a_time_limit(cluster):
    waits = "[root.addChildFn(wait_as, os.path.abspath(name)) for name in ('cancelled', 'late')]"
    write("workflow.py", WORKFLOW.format(f"root.addChildFn(fail); {waits}"))
    run = cluster.start_shell(TOIL + recipe("Toil").strip() + " --retryCount 0")
    cancelled, late = job_that_wrote("cancelled"), job_that_wrote("late")
    sh(f"scancel {cancelled}; running {late}; jobclient set {late} --time-limit 30001ms")
    log = cluster.finish(run, status=1)
    assert "ValueError: on purpose" in log
    for reason in ("FAILED", "KILLED", "TIMELIMIT"):
        assert f"Exit reason: {reason}" in log
