"""Large arguments and results."""

import hashlib
import os
import pickle

import numpy as np
import pytest

import muster


def stored_files(cluster, least_size):
    files = (cluster.folder / "cluster" / "files").rglob("*")
    return [each for each in files if each.is_file() and each.stat().st_size >= least_size]


def test_values_of_every_size_go_both_ways(cluster):
    sizes = [0, 1, 2040, 2050, 16_300, 16_400, 65_000, 66_000, 300_000, 40 << 20]
    values = [os.urandom(size) for size in sizes]
    with muster.Executor() as pool:
        assert list(pool.map(bytes, values * 2)) == values * 2
        many = [os.urandom(50_000) for _ in range(40)]
        assert pool.submit(lambda *all: b"".join(all), *many).result() == b"".join(many)
        assert pool.submit(max, *range(50_000)).result() == 49_999
        arrays = [np.full(3000, n) for n in range(400)]
        assert pool.submit(lambda all: sum(a[0] for a in all), arrays).result() == sum(range(400))


@pytest.mark.parametrize("make", [np.arange, lambda size: [*range(size)], bytes])
def test_an_object_that_many_calls_share_is_sent_once(cluster, make):
    value = make(300_000)
    with muster.Executor() as pool:
        calls = [
            pool.submit(lambda name, data, n: data[n], f"call {n}", value, n) for n in range(20)
        ]
        assert [each.result() for each in calls] == [value[n] for n in range(20)]
    assert len(stored_files(cluster, 200_000)) == 1


def test_each_call_gets_the_value_as_it_was_at_its_submit(cluster):
    def spoil(array):
        total = array.sum()
        array[:] = 7
        return total

    array = np.zeros(500_000)
    with muster.Executor(1) as pool:
        shared = pool.share({"array": array})
        calls = []
        for value in (0, 1, 1, 0):
            array[250_000] = value
            calls.append(pool.submit(spoil, array))
        array[:] = 1
        calls += [pool.submit(lambda box: spoil(box[0]["array"]), [shared]) for _ in range(2)]
        assert [each.result() for each in calls] == [0, 1, 1, 0, 0, 0]
        assert pool.submit(lambda a, b: a is b[0], array, [array]).result()
    with muster.Executor() as other, pytest.raises(pickle.PicklingError, match="that shared it"):
        other.submit(len, shared).result()


def test_a_worker_keeps_only_the_files_of_its_last_call(cluster):
    big = os.urandom(100_000)
    with muster.Executor(1, initializer=len, initargs=[big]) as pool:
        for value in [big, *(os.urandom(100_000) for _ in range(5)), big]:
            digest = pool.submit(lambda data: hashlib.md5(data).digest(), value).result()
            assert digest == hashlib.md5(value).digest()
        assert len(list((cluster.folder / "n1").rglob("*-worker.sandbox/*"))) <= 3
