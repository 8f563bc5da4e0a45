"""`jobclient submit --script`, and the mistakes in a script."""

from pathlib import Path

import pytest
from shell import refusal, sh, write


def test_both_kinds_of_lines_and_the_command_line_count_in_that_order(cluster):
    write(
        "job.sh",
        """
        #!/bin/bash
        #SBATCH -J align -c 2 --time 5 --array 3-4 --mem 1G
        #MUSTER --retries 2 --cpus 3 --env 'GREETING=a b'
        #MUSTER --time-limit 1h
        echo "$SLURM_ARRAY_TASK_ID $SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE $GREETING $*"
        """,
    )
    sh("jobclient submit --hold --script job.sh --time-limit 2h -- x{}; rm job.sh")
    sh("jobclient release align; jobclient wait align")
    assert cluster.jobclient("logs", "align") == "3 3 1024 a b x3\n4 3 1024 a b x4\n"
    options = cluster.json("status", "align")["options"]
    assert options["retries"] == 2
    assert sh("sacct -nXP -j 1_3 -o timelimit") == "02:00:00\n"


def test_it_needs_no_cluster_and_none_of_slurms_commands(empty_cluster):
    write("job.sh", '#!/bin/bash\n#SBATCH -n 2\nsrun echo "$1"\n')
    run = "PATH=${PATH#*:} jobclient run --local --cpus-total 2 -k --script job.sh ::: a b"
    assert sh(run) == "a\na\nb\nb\n"


def test_a_line_is_its_argument(cluster):
    write("job.sh", '#!/bin/sh\necho "[$1]"\n')
    assert sh("echo a b >list; jobclient run --script job.sh --lines list") == "[a b]\n"


def test_a_changed_script_is_not_up_to_date(cluster):
    for word in ("one", "one", "two"):
        write("job", f"#!/bin/sh\n#MUSTER --creates out\necho {word} >out; echo {word} >>runs\n")
        sh("jobclient run --script job")
    assert Path("runs").read_text() == "one\ntwo\n"


def test_the_copy_goes_with_its_attempt(cluster):
    write("job.sh", "#!/bin/sh\necho $0\n")
    assert not Path(sh("jobclient run --script job.sh").strip()).parent.exists()


def test_a_confined_task_has_srun_and_can_ask_to_run_again(cluster):
    write(
        "job.sh",
        """
        #!/bin/bash
        [[ $SLURM_RESTART_COUNT ]] || { scontrol requeue $SLURM_JOB_ID; sleep 100; }
        srun printenv SLURM_RESTART_COUNT
        """,
    )
    sh("jobclient admin add-user ana >ana.json")
    assert sh("jobclient --access ana.json run --script job.sh") == "1\n"
    assert sh("echo piped | MUSTER_ACCESS=ana.json srun cat") == "piped\n"


@pytest.mark.parametrize("command", ["sbatch", "jobclient submit --script"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"#!/bin/sh\r\ntrue\r\n", "line 1 of job.sh: it ends in a DOS line break"),
        (b"#!/bin/sh\n\ntrue\r\n", "line 3 of job.sh: it ends in a DOS line break"),
        (b"#!/bin/sh\rtrue\r", "line 1 of job.sh: it ends in an old Mac line break"),
        (b"\n#!/bin/sh\n", "line 1 of job.sh: this does not look like a batch script"),
        (b"\xef\xbb\xbf#!/bin/sh\n", "line 1 of job.sh: a byte-order mark"),
        ("#!/bin/sh\n".encode("utf-16"), "line 1 of job.sh: a byte-order mark"),
        (b"#!/bin/sh\n#\n#SBATCH --foo\n", "line 3 of job.sh: unrecognized option '--foo'"),
        (b"#!/bin/sh\n#SBATCH --time=soon\n", "line 2 of job.sh: --time: 'soon'"),
        (b"#!/bin/sh\n#SBATCH --mem = 4G\n", "line 2 of job.sh: '4G' is not an option"),
        (b"#!/bin/sh\n#SBATCH -a 5-1\n", "line 2 of job.sh: --array: "),
        (b"#!/bin/sh\n#SBATCH -J 'a\n", "line 2 of job.sh: its ' is not closed"),
        (b"#!/bin/sh\n#SBATCH -c\n", "line 2 of job.sh: option '-c' requires an argument"),
        ("#!/bin/sh\n#SBATCH \u2013-mem=1G\n".encode(), "line 2 of job.sh: "),
        (b"#!/bin/sh\n#SBATCH hetjob\n", "line 2 of job.sh: hetjob is not supported"),
    ],
)
def test_a_mistake_is_named_by_its_line(empty_cluster, command, text, message):
    Path("job.sh").write_bytes(text)
    assert message in refusal(f"{command} job.sh")


@pytest.mark.parametrize("line", ["--foo", "--cpus many", "--cpus"])
def test_so_is_one_in_a_line_of_musters(empty_cluster, line):
    write("job.sh", f"#!/bin/sh\n#MUSTER {line}\n")
    assert "line 2 of job.sh: " in refusal("jobclient submit --script job.sh")
