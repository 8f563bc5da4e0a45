"""Jobs of commands."""

from pathlib import Path

import pytest

import muster


def test_items_stay_text_and_results_come_in_order(cluster):
    words = ["a b", "$(touch x)", ":::", "line\nbreak", 5, Path("p")]
    with muster.Client() as client:
        job = client.submit("printf %s {}", words, name="words")
        assert job.wait()["tasks"]["succeeded"] == 6
        assert [each.stdout.decode() for each in job.results()] == [str(word) for word in words]
        rows = client.submit(["echo", "{lr}", "{tag}"], [{"lr": 0.5, "tag": "x"}], after=job)
        assert [each.stdout for each in rows.results()] == [b"0.5 x\n"]
        assert client.job("words").id == client.job(job.id).id == job.id
        assert list(client.submit(["false"], []).results()) == []


def test_files_are_shipped_and_large_output_is_whole():
    Path("data").write_bytes(b"0123456789" * 600_000)
    with muster.Client(local=True) as client:
        job = client.submit(["cat", "copy"], file="data#copy")
        (result,) = job.results()
        assert result.stdout == job.stdout() == Path("data").read_bytes()


def test_failures_and_mistakes_are_explained(cluster):
    client = muster.Client()
    job = client.submit("echo oops >&2; exit 3")
    with pytest.raises(muster.JobFailed, match="exited with code 3"):
        job.wait()
    assert [(each.exit_code, each.stderr) for each in job.results()] == [(3, b"oops\n")]
    held = client.submit(["true"], hold=True)
    with pytest.raises(TimeoutError):
        held.wait(timeout=0)
    held.kill()
    assert held.wait(check=False)["state"] == "killed"
    with pytest.raises(muster.NotFound):
        client.job(99)
    with pytest.raises(TypeError, match="one string"):
        client.submit(["echo"], "abc")
    with pytest.raises(ValueError, match="cpus"):
        client.submit(["true"], cpus=0)
