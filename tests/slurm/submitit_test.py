"""submitit."""

import pytest
from shell import TOOLS, job_that_wrote, recipe, sh, write

pytestmark = pytest.mark.timeout(600)

PYTHON = TOOLS / "python"
START = """
import os, pathlib, time, submitit

def wait_as(name):
    pathlib.Path(name).write_text(os.environ["SLURM_JOB_ID"])
    time.sleep(500)

executor = submitit.AutoExecutor(folder="logs")
"""


def test_the_recipe(cluster):
    write("main.py", recipe("submitit", "python"))
    assert sh(f"{PYTHON} main.py") == "[1024, 59049, 1048576]\n"


def test_tasks_on_two_nodes(cluster):
    cluster.start_tasktracker("n2")
    code = """
def place():
    job = submitit.JobEnvironment()
    return job.global_rank, job.node, job.local_rank, len(job.hostnames)

executor.update_parameters(nodes=2, tasks_per_node=2)
print(executor.submit(place).results())
"""
    write("main.py", START + code)
    assert sh(f"{PYTHON} main.py") == "[(0, 0, 0, 2), (1, 0, 1, 2), (2, 1, 0, 2), (3, 1, 1, 2)]\n"


def test_it_sees_a_failure_a_cancel_and_a_time_limit(cluster):
    code = """
failing = executor.submit(divmod, 1, 0)
cancelled, late = executor.submit(wait_as, "cancelled"), executor.submit(wait_as, "late")
assert "ZeroDivisionError" in str(failing.exception())
while not os.path.exists("cancelled"):
    time.sleep(0.05)
cancelled.cancel()
assert "timed-out and not checkpointable" in str(late.exception())
while not cancelled.done(force_check=True):
    time.sleep(0.05)
print(cancelled.state)
"""
    write("main.py", START + code)
    run = cluster.start_shell(f"{PYTHON} main.py")
    # Its warning, 90 s before the limit, is then overdue.
    sh(f"id={job_that_wrote('late')}; running; jobclient set $id --time-limit 90001ms")
    assert cluster.finish(run) == "CANCELLED\n"


def test_a_job_that_is_warned_saves_a_checkpoint_and_runs_again(cluster):
    code = """
class Training(submitit.helpers.Checkpointable):
    epoch = 0

    def __call__(self):
        self.epoch += 1
        if self.epoch == 1:
            wait_as("training")
        return self.epoch, os.environ["SLURM_RESTART_COUNT"]

print(executor.submit(Training()).result())
"""
    write("main.py", START + code)
    run = cluster.start_shell(f"{PYTHON} main.py")
    sh(f"id={job_that_wrote('training')}; running; scancel $id --signal USR2")
    assert cluster.finish(run) == "(2, '1')\n"
