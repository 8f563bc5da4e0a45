"""A cluster as the user of Slurm's commands sees it."""

import os
import subprocess
import textwrap
from pathlib import Path

from support import BIN, Cluster, wait_until

COMMANDS = BIN.parent / "libexec/muster/slurm"
TOOLS = BIN.parent / "tools/bin"
MORE_TOOLS = BIN.parent / "more-tools/bin"
DOCS = Path(__file__).parents[2] / "docs"
FUNCTIONS = Path(__file__).with_name("functions.sh")


def attempt(script, **options):
    """Runs bash code, which has the functions of functions.sh."""
    options = {"stdin": subprocess.DEVNULL, "timeout": 170, **options}
    code = f"source {FUNCTIONS}\n{textwrap.dedent(script)}"
    return subprocess.run(["bash", "-c", code], capture_output=True, text=True, **options)


def sh(script, **options):
    done = attempt(script, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def refusal(script):
    done = attempt(script)
    assert done.returncode != 0, done.stdout
    return done.stderr


def write(name, text):
    Path(name).write_text(textwrap.dedent(text).lstrip("\n"))


def recipe(heading, language="sh"):
    """The first such block of code in that section of the manual."""
    section = (DOCS / "integrations.md").read_text().partition(f"## {heading}\n")[2]
    code = section.partition("\n## ")[0].partition(f"```{language}\n")[2].partition("```")[0]
    assert code
    return code


def job_that_wrote(path):
    """Of a job that writes $SLURM_JOB_ID there as it starts."""
    return wait_until(lambda: Path(path).exists() and Path(path).read_text().strip(), 150)


def state_of(job):
    return sh(f"sacct -nXP -o state -j {job}").strip()


class SlurmCluster(Cluster):
    def variables(self):
        return {
            "MUSTER_DIR": str(self.folder / "cluster"),
            "HOME": str(self.folder),
            "USER": "root",
            "PATH": f"{COMMANDS}:{BIN}:{TOOLS}:{os.environ['PATH']}",
        }

    def start_shell(self, script):
        with open(self.folder / "shell.log", "w") as log:
            return self.start(
                ["bash", "-c", script], stdout=log, stderr=log, stdin=subprocess.DEVNULL
            )

    def finish(self, process, status=0):
        """What it has printed."""
        process.wait(600)
        log = (self.folder / "shell.log").read_text()
        assert process.returncode == status, log
        return log
