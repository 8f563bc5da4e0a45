"""The joblib backend, with scikit-learn."""

import operator
import os

import joblib
import numpy
import pytest
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from support import run_script

import muster


def test_a_grid_search_gives_what_it_does_with_the_default_backend(cluster):
    def search():
        grid = GridSearchCV(SVC(), {"C": [0.1, 10], "gamma": [1e-4, 1e-3]}, cv=3, n_jobs=2)
        grid.fit(*load_digits(return_X_y=True))
        return grid.best_params_, list(grid.cv_results_["mean_test_score"])

    with joblib.parallel_config(backend="muster"):
        found = search()
    assert found == search()
    assert {task["item"] for task in cluster.json("tasks", 1)} == {"_fit_and_score"}


@pytest.mark.parametrize("modules", ["muster, joblib", "joblib, muster"])
def test_the_backend_is_there_in_either_order_of_imports(modules):
    run_script(f"""
        import os, {modules}
        with joblib.parallel_config(backend="muster", local=True):
            pids = joblib.Parallel()(joblib.delayed(os.getpid)() for _ in range(100))
        assert len(pids) == 100 and os.getpid() not in pids
    """)


def test_an_error_ends_the_loop_and_not_the_executor_that_was_given(cluster):
    with muster.Executor(1) as pool, joblib.parallel_config(backend="muster", executor=pool):
        with pytest.raises(ValueError, match="'x'"):
            joblib.Parallel()(joblib.delayed(int)(text) for text in "1x3")
        assert joblib.Parallel()([joblib.delayed(os.getpid)()]) == [pool.submit(os.getpid).result()]
    with joblib.parallel_config(backend="muster"), pytest.raises(ValueError, match="'x'"):
        joblib.Parallel()(joblib.delayed(int)(text) for text in "1x3")


def test_a_named_loop_is_picked_up_again(cluster):
    source = """
        import joblib, muster
        with joblib.parallel_config(backend="muster", name="loop"):
            joblib.Parallel(2)(joblib.delayed(abs)(n) for n in range(200))
    """
    run_script(source)
    run_script(source)
    assert [job["tasks"]["total"] for job in cluster.json("list")] == [200]


@pytest.mark.parametrize("size", [4, 400_000])
def test_a_write_to_a_memmap_fails_and_is_not_lost_unseen(cluster, size):
    mapped = numpy.memmap("out", mode="w+", shape=size)
    with joblib.parallel_config(backend="muster"):
        assert joblib.Parallel()([joblib.delayed(len)(mapped[::2])]) == [size // 2]
        with pytest.raises(ValueError, match="read-only"):
            joblib.Parallel()([joblib.delayed(operator.setitem)(mapped[::2], 0, 1)])
