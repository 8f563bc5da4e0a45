"""srun, inside a job and by itself."""

import signal
import subprocess
from pathlib import Path

import pytest
from shell import refusal, sh, state_of, write
from support import BIN, is_alive, wait_until

ALLREDUCE = BIN.parent / "tests/bin"


@pytest.fixture
def two_nodes(empty_cluster):
    for name, gpus in (("n1", "gpu=0,1"), ("n2", "gpu=4,5")):
        empty_cluster.start_tasktracker(name, "--resource", gpus, cpus=4)
    return empty_cluster


def output_of(options, script):
    write("job.sh", f"#!/bin/bash\n{script}\n")
    return sh(f"sbatch -QW -o out {options} job.sh; cat out")


def test_each_task_has_the_gpu_of_its_own_node(two_nodes):
    lines = output_of("-N2 -n4 --gpus-per-task 1", "srun printenv CUDA_VISIBLE_DEVICES")
    assert sorted(lines.split()) == ["0", "1", "4", "5"]


def test_steps_side_by_side_get_other_gpus_and_other_nodes(two_nodes):
    meet = "echo $CUDA_VISIBLE_DEVICES >>met; until (($(wc -l <met) == 4)); do sleep 0.01; done"
    output_of(
        "-N2 -n4 --gres gpu:2",
        f"for _ in 1 2 3 4; do srun -N1 -n1 --gres gpu:1 bash -c '{meet}' & done; wait",
    )
    assert sorted(Path("met").read_text().split()) == ["0", "1", "4", "5"]


def test_tasks_that_fit_no_one_machine_take_two(two_nodes):
    names = sh("srun -n6 printenv MUSTER_TRACKER")
    assert sorted(names.split()) == ["n1"] * 3 + ["n2"] * 3


def test_so_do_their_gpus(two_nodes):
    units = sh("srun -n4 --gpus-per-task 1 printenv CUDA_VISIBLE_DEVICES")
    assert sorted(units.split()) == ["0", "1", "4", "5"]


def test_a_whole_machine_comes_with_its_gpus(two_nodes):
    assert sh("srun --exclusive -n1 -w n2 printenv CUDA_VISIBLE_DEVICES") == "4,5\n"


def test_a_step_dies_with_its_srun(two_nodes):
    script = "srun sh -c 'echo $$ >>pids; exec sleep 100' & echo $! >srun.pid; sleep 100"
    write("job.sh", f"#!/bin/bash\n{script}\n")
    sh("submit -N2 job.sh; await test -s srun.pid")
    pids = wait_until(
        lambda: Path("pids").exists()
        and len(sh("cat pids").split()) == 2
        and sh("cat pids").split()
    )
    sh("kill -9 $(cat srun.pid)")
    wait_until(lambda: not any(map(is_alive, pids)))


def test_a_step_can_name_its_node(two_nodes):
    script = 'srun -n1 -w "$(scontrol show hostnames | tail -1)" printenv MUSTER_NODE_RANK'
    assert output_of("-N2", script) == "1\n"


def test_a_warning_reaches_the_steps_on_every_node_and_not_the_script(two_nodes):
    wait = 'trap "echo warned; exit" USR1; echo >>up; sleep 100 & wait'
    write(
        "job.sh",
        f"#!/bin/bash\n#SBATCH -N2 --signal USR1@60 -o out\nsrun bash -c '{wait}'; echo on\n",
    )
    sh("submit job.sh")
    wait_until(lambda: Path("up").exists() and Path("up").read_text() == "\n\n")
    # The warning is then overdue.
    sh("running 1; jobclient set 1 --time-limit 60001ms; ended 1")
    assert Path("out").read_text() == "warned\nwarned\non\n"


def test_a_step_takes_its_leftovers_along(cluster):
    assert output_of("", "srun sh -c 'sleep 1000 & echo left' | cat") == "left\n"


def test_a_bad_exit_can_end_the_other_tasks(cluster):
    script = "srun -K sh -c 'test $SLURM_PROCID = 0 && exit 3; exec sleep 100' 2>/dev/null; echo $?"
    assert output_of("-n2", script) == "143\n"


@pytest.mark.parametrize("kind", ["openmpi", "mpich"])
@pytest.mark.parametrize(("options", "ranks"), [("-n3", 3), ("-N2 -n4 -c2", 4)])
def test_mpirun_starts_a_rank_for_each_task(two_nodes, kind, options, ranks):
    as_root = "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"
    script = f"{as_root}; touch go; mpirun.{kind} {ALLREDUCE}/allreduce_{kind}"
    sums = [line.split()[1] for line in output_of(f"{options} --gres gpu:1", script).splitlines()]
    assert sums == [str(ranks * (ranks + 1) // 2)] * ranks


def test_srun_refuses_an_mpi_program(cluster):
    assert "write mpirun" in refusal(f"srun -n2 {ALLREDUCE}/allreduce_mpich")
    assert "write mpirun" in refusal("srun -n2 --mpi=pmix python3 solver.py")
    assert sh("srun --mpi=pmix echo alone") == "alone\n"


def test_in_a_task_of_jobclient_it_stays_within_that_task(cluster):
    ranks = sh("jobclient run --cpus 2 -- srun -n2 printenv SLURM_PROCID")
    assert (sorted(ranks.split()), len(cluster.json("list"))) == (["0", "1"], 1)


def talk_to(cluster, *words):
    return cluster.start(["srun", *words], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)


def test_stdin_flows_as_it_comes_also_through_a_restart(cluster):
    srun = talk_to(cluster, "cat")
    srun.stdin.write(b"before\n")
    assert srun.stdout.readline() == b"before\n"
    cluster.jobtracker.kill()
    cluster.jobtracker.wait()
    srun.stdin.write(b"after\n")
    cluster.start_jobtracker()
    assert srun.communicate() == (b"after\n", None)
    assert srun.returncode == 0


def test_a_stdin_that_stays_open_or_never_ends_holds_nothing_up(cluster):
    assert talk_to(cluster, "true").wait() == 0
    assert sh("yes | srun head -2") == "y\ny\n"


def test_much_input_arrives_whole(cluster):
    sums = sh("head -c 30M /dev/urandom >bytes; srun md5sum <bytes; md5sum <bytes").splitlines()
    assert sums[0] == sums[1]


def test_ctrl_c_cancels_the_job(cluster):
    srun = talk_to(cluster, "sh", "-c", "echo up; exec sleep 100")
    assert srun.stdout.readline() == b"up\n"
    srun.send_signal(signal.SIGINT)
    assert (srun.wait(), state_of(1)) == (130, "CANCELLED")


def test_so_does_any_other_death_of_srun(cluster):
    srun = talk_to(cluster, "cat")
    srun.stdin.write(b"up\n")
    assert srun.stdout.readline() == b"up\n"
    srun.kill()
    wait_until(lambda: state_of(1) == "CANCELLED")
