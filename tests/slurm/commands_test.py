"""What cannot be compared with a real Slurm: Muster's side of the commands, and hostile text."""

import os
import signal

import pytest
from shell import attempt, refusal, sh, state_of, write
from support import BIN, wait_until


def test_slurm_path_has_the_commands_and_bin_has_none(cluster):
    folder = sh("jobclient slurm-path").strip()
    names = ["sacct", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun"]
    assert sorted(os.listdir(folder)) == names
    assert not set(os.listdir(BIN)) & set(names)
    for name in names:
        assert sh(f"{folder}/{name} --help").startswith(f"Usage: {name} ")


def test_options_become_needs(cluster):
    labels = ["--label", "partition=big", "--label", "model=a100", "--label", "ssd=yes"]
    cluster.start_tasktracker("n2", "--resource", "gpu=0,1", *labels, cpus=8)
    job = sh("""sbatch -H --parsable -p nowhere,big -C 'hdd|ssd' --gres gpu:a100:2,licence \
        -n2 -c3 --mem-per-cpu 1G -x 'n[3-4]' --nice=5 --no-requeue --wrap true""")
    options = cluster.json("status", job.strip())["options"]
    assert options["require"] == {"partition": "big", "model": "a100", "ssd": "yes"}
    assert options["resources"]["named"] == {"gpu": 2, "licence": 1}
    assert (options["resources"]["cpus"], options["resources"]["memory"]) == (6, 6 << 30)
    assert (options["not_on"], options["priority"], options["max_lost"]) == (["n3", "n4"], -5, 0)
    assert sh("sinfo -h -o '%P %N %G'") == "all* n1 (null)\nall* n2 gpu:2\nbig n2 gpu:2\n"


def test_a_job_may_run_in_any_of_its_partitions(cluster):
    for name in ("a", "b"):
        cluster.start_tasktracker(name, "--label", f"partition={name}", cpus=1)
    sh("submit -p a --wrap 'sleep 100'; running")
    assert sh("srun -p a,b printenv MUSTER_TRACKER") == "b\n"
    assert "no longer pending" in refusal("scontrol update job=1 Partition=b")


def test_several_partitions_go_with_an_excluded_node_and_with_a_move(cluster):
    for name in ("a", "b", "c"):
        cluster.start_tasktracker(name, "--label", f"partition={name}", cpus=1)
    assert sh("srun -p a,b -x a printenv MUSTER_TRACKER") == "b\n"
    sh("submit -H -p a,b -o out --wrap 'echo $MUSTER_TRACKER'")
    assert "several partitions" in refusal("scontrol update job=2 ReqNodeList=c")
    sh("scontrol update job=2 Partition=c && scontrol release 2")
    cluster.jobclient("wait", 2)
    assert sh("cat out") == "c\n"


def test_an_empty_job_id_cancels_nothing(cluster):
    sh("submit -H --wrap true")
    assert "No job identification" in refusal("scancel --me ''")
    assert state_of(1) == "PENDING"


def test_a_job_that_is_moved_knows_its_new_partition(cluster):
    cluster.start_tasktracker("n2", "--label", "partition=big")
    sh("submit -H -o out --wrap 'echo $SLURM_JOB_PARTITION'")
    sh("scontrol update job=1 Partition=big && scontrol release 1")
    cluster.jobclient("wait", 1)
    assert sh("cat out") == "big\n"


def test_srun_does_not_start_copies_of_an_mpi_script(cluster):
    sh("echo 'from mpi4py import MPI' >solve.py")
    assert "write mpirun" in refusal("srun -n2 python3 solve.py")
    assert sh("srun -n2 grep -c MPI solve.py") == "1\n1\n"


def test_a_partition_that_nobody_has_is_the_default(cluster):
    assert sh("srun -p gpu printenv SLURM_JOB_PARTITION") == "all\n"
    assert sh("submit -H -p gpu --wrap true; squeue -h -p gpu -o %P") == "all\n"
    cluster.start_tasktracker("n2", "--label", "partition=gpu")
    assert sh("scancel -p other; squeue -h -p gpu -o %t") == "PD\n"


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("sbatch --licenses x --wrap true", "--licenses is not supported"),
        ("sbatch --container x --wrap true", "--container is not supported"),
        ("sbatch -d after:1 --wrap true", "'after:1' is not supported"),
        ("sbatch -d afterok:1_2 --wrap true", "one element of an array"),
        ("sbatch --gres gpu:h100:1 --wrap true", "feature 'h100'"),
        ("sbatch --mem 1G --mem-per-cpu 1G --wrap true", "mutually exclusive"),
        ("sbatch -w 'n[1-999999]' --wrap true", "up to 100000 nodes"),
        ("srun --pty bash", "--pty is not supported"),
        ("sbatch -d afterok: --wrap true", "has no job id"),
        ("scancel --name ''", "--name is empty"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(cluster, command, named):
    assert named in refusal(command)
    assert cluster.json("list") == []


def test_a_name_or_a_comment_breaks_no_line_and_no_field(cluster):
    text = "a|b c,d\ne JobState=COMPLETED\x1b[2J"
    sh('sbatch -H -J "$TEXT" --comment "$TEXT" --wrap "$TEXT"', env=os.environ | {"TEXT": text})
    assert sh("squeue -h -o '%j|%k|%o|%t'").split("|")[3:] == ["PD\n"]
    assert sh("squeue -h -o '%j,%k,%t'").split(",")[2:] == ["PD\n"]
    assert sh("squeue -h -o '%j %k %t'").split()[2:] == ["PD"]
    assert len(sh("squeue -h").split()) == 8
    assert sh("squeue -h -O name:99,comment:99,statecompact").split()[2:] == ["PD"]
    assert sh("sacct -nP -o jobname,comment,state").split("|")[2:] == ["PENDING\n"]
    assert sh("sacct -nP --delimiter , -o jobname,comment,state").split(",")[2:] == ["PENDING\n"]
    assert sh("sacct -n -o jobname%99,comment%99,state").split()[2:] == ["PENDING"]
    shown = sh("scontrol show job")
    assert [word for word in shown.split() if word.startswith("JobState=")] == ["JobState=PENDING"]
    assert "\x1b" not in shown


def test_a_job_may_have_a_number_as_its_name(cluster):
    assert sh("sbatch -QH -J 42 --wrap true; squeue -h -n 42 -o %j") == "42\n"


def test_limits_and_a_lost_node_have_their_states(cluster):
    hog = "python3 -c \"import time; held = b'x' * 200_000_000; time.sleep(100)\""
    write("hog.sh", f"#!/bin/sh\n{hog}\n")
    sh("run --mem 50 hog.sh; submit --wrap 'sleep 100'; running; jobclient set 2 --time-limit 1ms")
    sh("ended 2; submit --no-requeue --wrap 'sleep 100'; running")
    cluster.tasktrackers["n1"].terminate()
    sh("ended 3")
    assert sh("sacct -nXP -o state").split() == ["OUT_OF_MEMORY", "TIMEOUT", "NODE_FAIL"]


def test_a_job_that_ignores_its_cancel_is_completing(cluster):
    sh("submit --wrap 'trap \"\" TERM; touch up; sleep 100'; await test -e up; running; scancel 1")
    assert (sh("squeue -h -o %T"), state_of(1)) == ("COMPLETING\n", "CANCELLED")
    sh("scancel -s KILL 1; ended 1")


def test_requeue_from_inside_and_from_outside(cluster):
    write(
        "job.sh",
        """
        #!/bin/bash
        #SBATCH --array=4 --open-mode=append -o out
        echo "run ${SLURM_RESTART_COUNT-none}"
        case $SLURM_RESTART_COUNT in
          '') MUSTER_DIR=/nowhere scontrol requeue $SLURM_JOB_ID; sleep 100 ;;
          1) touch up; sleep 100 ;;
        esac
        """,
    )
    out = sh("submit job.sh; await test -e up; running; scontrol requeue 1_4; ended; cat out")
    assert (out, state_of(1)) == ("run none\nrun 1\nrun 2\n", "COMPLETED")


def test_a_job_after_a_failure_is_cancelled_by_a_success(cluster):
    sh("submit -H --wrap true; submit -d afternotok:1 --wrap 'touch ran'")
    assert "to fail" in cluster.jobclient("why", 2)
    sh("scontrol release 1; ended 2; run -d afternotok:1 --wrap 'touch ran'; test ! -e ran")
    assert (state_of(2), state_of(3)) == ("CANCELLED", "CANCELLED")
    assert "both to succeed and to fail" in refusal("sbatch -d afterok:1,afternotok:1 --wrap true")


def test_a_huge_array_is_one_line(cluster):
    sh("sbatch -H -a 1-100000000 --wrap true; scancel 1_5")
    assert sh("squeue -h -o %i") == "1_[1-4,6-100000000]\n"
    assert sh("sacct -nP -j 1_5,10000001016 -o jobid,state") == "1_5|CANCELLED\n1_7|PENDING\n"
    assert (
        sh("scancel -t PD; sbatch -QH -a 1-9999999999:2 --wrap true; squeue -h -o %i")
        == "2_[1-9999999999:2]\n"
    )


def test_a_credential_reaches_the_job_and_stands_in_no_command_line(cluster):
    cluster.start_tasktracker("n2")
    script = "srun sh -c 'echo $SLURM_JWT $MSG $B; cat /proc/*/cmdline 2>&1 | grep -c \"JWT=s[3]\"'"
    write("job.sh", f"#!/bin/sh\n{script}\n")
    env = os.environ | {"SLURM_JWT": "s3cret"}
    out = sh(
        'sbatch -QW -N2 -o out -e /dev/null "--export=ALL,MSG=it\'s,B=2" job.sh; cat out', env=env
    )
    assert sorted(out.splitlines()) == ["0", "0", "s3cret it's 2", "s3cret it's 2"]


def test_all_jobs_that_have_ended_are_found_by_their_time(cluster):
    jobs = ",".join(f'{{"name": "j{number}", "command": ["true"]}}' for number in range(2100))
    write("many.json", f'{{"jobs": [{jobs}]}}')
    sh("jobclient submit --wait --workflow many.json")
    assert sh("sacct -nXP -S now-1hour -o jobid").split() == [str(n) for n in range(1, 2101)]
    assert sh("sacct -nXP -S now+1hour; sacct -nXP -S 2001-01-01 -E 2001-01-02") == ""


def test_others_do_not_see_paths_and_cannot_cancel(cluster):
    sh("sbatch -H --comment secret -o hidden --wrap true; jobclient admin add-user ana >ana.json")
    as_ana = "export MUSTER_ACCESS=ana.json USER=ana; "
    shown = sh(as_ana + "scontrol show job 1; scancel -t PD")
    assert "JobState=PENDING" in shown and "secret" not in shown and "hidden" not in shown
    assert attempt(as_ana + "scancel 1").returncode == 1
    assert state_of(1) == "PENDING"


def test_a_command_waits_for_a_jobtracker_that_was_there_and_for_no_other(cluster):
    assert "cannot reach" in refusal("MUSTER_DIR=$PWD/none squeue")
    cluster.jobtracker.send_signal(signal.SIGKILL)
    cluster.jobtracker.wait()
    waiting = cluster.start_shell(
        "strace -f -o trace -e connect sbatch -W -o /dev/null --wrap true"
    )
    # A command that gives up does so after some 15 tries.
    wait_until(lambda: sh("grep -cs sock trace || true").strip().rjust(3) > " 40")
    cluster.start_jobtracker()
    assert cluster.finish(waiting) == "Submitted batch job 1\n"
