"""With a name, a call is picked up again only if it is the same call."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import run_script, write_script

from muster._calls.identity import digest_of
from muster._futures.failures import read_failure

STORED_FAILURE = (
    "8004959800000000000000288c0463616c6c948c0c4f64643a203120616e642032948c0d4f64643a203120616e"
    "6420320a94436b80059560000000000000008c166d75737465722e5f63616c6c732e6f7574636f6d6573948c0f"
    "5f6d616b655f657863657074696f6e94939468008c0e5f636c6173735f6f665f6d61696e9493948c034f646494"
    "859452948c073120616e642032948594869452947d94622e9474942e"
)
SCRIPT = """
    import dataclasses, enum, sys, typing, uuid, muster, numpy, helper
    class Kind(enum.Enum):
        A = 1
    @dataclasses.dataclass
    class Result(typing.Generic[typing.TypeVar("T")]):
        run: str
        def weight(self): return 10
    SCALE = 20
    def inner(): return 30
    def prepare(n): pass
    def make(offset):
        def call(*arguments, bias=40, **keywords):
            from package import lazy
            return Result(uuid.uuid4().hex + str((SCALE, inner(), offset, helper.f(), Kind.A)))
        return call
    with muster.Executor(name="sweep", initializer=prepare, initargs=[50], env={"A": "60"}) as pool:
        arguments = {"a", "b", "c"}, numpy.full(9000, 70), 80, pool.share([90])
        results = [pool.submit(make(100), *arguments, k=110) for _ in range(2)]
    assert all(type(each.result()) is Result for each in results)
    print([each.result().run for each in results])
"""
MODULES = {
    "helper.py": "import profile\ndef f(): return profile.N + 120",
    "profile.py": "N = 130\nclass Any: pass",
    "package/__init__.py": "",
    "package/lazy.py": "from . import other\nfrom .starred import *",
    "package/other.py": "import importlib\nimportlib.import_module('.named', __package__)",
    "package/named.py": "N = 140",
    "package/starred/__init__.py": "__all__ = ['listed']",
    "package/starred/listed.py": "N = 150",
}


def run(old="", new="", **options):
    Path("package/starred").mkdir(parents=True, exist_ok=True)
    for name, text in MODULES.items():
        Path(name).write_text(text.replace(old, new))
    return ast.literal_eval(run_script(SCRIPT.replace(old, new), **options).stdout)


def test_the_same_calls_get_their_stored_results_and_any_change_runs_them_anew(
    cluster, monkeypatch
):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    first = run()
    assert first[0] != first[1]
    assert run(env={**os.environ, "PYTHONHASHSEED": "7"}) == first
    assert run("N = 130", "# A note.\nN = 130") == first
    assert run("    SCALE = 20", "    unused = 1\n\n    SCALE = 20") == first
    assert len(cluster.json("list")) == 1

    seen = set(first)
    changes = [(str(n), str(n + 1)) for n in range(20, 160, 10)]
    changes += [
        ("return 10", "return 11"),
        ("80,", "80.0,"),
        ("k=", "j="),
        ('"c"', '"d"'),
        ("A = 1", "A = 2"),
    ]
    for old, new in changes:
        results = run(old, new)
        assert seen.isdisjoint(results), old
        seen.update(results)
    assert run() == first


def test_stored_keys_and_results_keep_their_meaning(monkeypatch):
    value = {"a": [1, 2.0, None, b"b", {"x", "y"}], 3: (True, bytearray(2))}
    assert digest_of(value).hex()[:16] == "74feba066a7bb119"

    monkeypatch.setattr(sys.modules["__main__"], "Odd", type("Odd", (Exception,), {}), False)
    failure = read_failure(bytes.fromhex(STORED_FAILURE))
    assert (failure.stage, repr(failure.exception())) == ("call", "Odd('1 and 2')")


def test_failed_calls_are_repeated_and_the_others_are_not(cluster):
    source = """
        import muster, pathlib
        def call(n):
            with open("log", "a") as log: print(n, file=log)
            return n if n != 1 else pathlib.Path("data").read_text()
        with muster.Executor(name="sweep") as pool:
            print([each.exception() is None for each in [pool.submit(call, n) for n in range(3)]])
    """
    assert run_script(source).stdout == "[True, False, True]\n"
    Path("data").touch()
    assert run_script(source).stdout == "[True, True, True]\n"
    assert sorted(Path("log").read_text().split()) == ["0", "1", "1", "2"]


@pytest.mark.parametrize("options", ["", "local=True"])
def test_another_name_or_folder_has_other_calls(cluster, options):
    source = f"""
        import muster, sys, uuid
        with muster.Executor(name=sys.argv[1], cwd=sys.argv[2], {options}) as pool:
            print(pool.submit(uuid.uuid4).result())
    """
    runs = [run_script(source, *words).stdout for words in ["a.", "b.", "a/", "a."]]
    assert len(set(runs)) == 3 and runs[0] == runs[3]


def test_a_module_that_is_edited_after_the_submit_does_not_run_as_the_old_code(cluster):
    run_script("""
        import muster, pathlib, subprocess
        from muster._cluster.companions import _find_jobclient
        pathlib.Path("helper.py").write_text("def f(): return 1")
        import helper
        with muster.Executor(name="sweep", hold=True) as pool:
            future = pool.submit(helper.f)
            pathlib.Path("helper.py").write_text("def f(): return 22")
            subprocess.run([_find_jobclient(), "release", "sweep"], check=True)
        assert "helper.py is not the code" in str(future.exception())
    """)


def test_a_module_that_a_warm_worker_imports_late_is_checked_too(cluster):
    run_script("""
        import muster, pathlib
        def call(imports):
            if imports:
                import lazy
        pathlib.Path("lazy.py").write_text("N = 1")
        with muster.Executor(1, name="sweep") as pool:
            pool.submit(call, False).result()
            pathlib.Path("lazy.py").write_text("N = 22")
            assert "lazy.py is not the code" in str(pool.submit(call, True).exception())
    """)


def test_workers_are_optimized_as_their_program_is(cluster):
    Path("helper.py").write_text("def f():\n    assert False\n    return 1")
    source = """
        import helper, muster
        with muster.Executor(name="sweep") as pool:
            print(pool.submit(helper.f).result())
    """
    assert subprocess.check_output([sys.executable, "-O", write_script(source)[-1]]) == b"1\n"
