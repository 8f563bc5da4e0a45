"""dask-jobqueue."""

from shell import MORE_TOOLS, recipe, sh, write


def test_the_recipe(cluster):
    write("main.py", recipe("dask-jobqueue", "python"))
    assert sh(f"{MORE_TOOLS}/python main.py") == "4950\n"
    sh("ended 1; ended 2")


def test_work_outlasts_a_failure_a_cancel_and_a_time_limit(cluster):
    write(
        "main.py",
        """
        import subprocess, time
        from dask.distributed import Client
        from dask_jobqueue import SLURMCluster

        if __name__ == "__main__":
            with SLURMCluster(cores=1, memory="1GB") as cluster, Client(cluster) as client:
                cluster.scale(jobs=3)
                client.wait_for_workers(3)
                assert isinstance(client.submit(divmod, 1, 0).exception(), ZeroDivisionError)
                futures = client.map(abs, range(100))
                subprocess.check_call("scancel 1; jobclient set 2 --time-limit 1ms", shell=True)
                while len(client.nthreads()) > 1:
                    time.sleep(0.05)
                print(sum(client.gather(futures)))
        """,
    )
    assert sh(f"{MORE_TOOLS}/python main.py") == "4950\n"
    assert sh("ended 1; ended 2; sacct -nXP -j 1,2 -o state") == "CANCELLED\nTIMEOUT\n"
