#!/usr/bin/python3
"""screenshots.py FOLDER: pictures of every page: empty and busy, at three widths, light and dark.

Its jobs only sleep, for about a minute. docs/dashboard.png is the top of busy-job-wide-light.
"""

import sys
from contextlib import closing
from pathlib import Path

from browser import MEDIUM, NARROW, WIDE, Chromium
from cluster import Cluster, eventually

ALIGN = """#!/bin/bash
RANDOM=$(($1 * 7919))
for step in 1 2 3; do
  echo "sample $1: pass $step of 3"
  sleep "$((300 + RANDOM % 400 + (RANDOM % 12) ** 3))e-3"
done
if [ $(($1 % 97)) = 0 ]; then echo "$1.fastq: truncated at read $(($1 * 311))" >&2; exit 2; fi
if [ $1 = 150 ]; then kill -SEGV $$; fi
"""
FIT = """import sys
print("\\033[32mloading\\033[0m 10%\\r\\033[32mloading\\033[0m 100%", file=sys.stderr)
open(sys.argv[1]), float(sys.argv[2])
"""


def photograph(browser: Chromium, prefix: Path, pages: dict[str, str]) -> None:
    for name, address in pages.items():
        browser.go(address)
        if name == "rpc":  # Its charts begin with the second refresh.
            eventually(lambda: len(browser.texts(".line")) > 2, "the charts")
        for shape, width in {"wide": WIDE, "medium": MEDIUM, "narrow": NARROW}.items():
            for scheme in ["light", "dark"]:
                browser.look(width, scheme)
                Path(f"{prefix}-{name}-{shape}-{scheme}.png").write_bytes(browser.picture())


def make_busy(cluster: Cluster) -> str:
    for name, cpus in {"node1": 8, "node2": 8, "node3": 4}.items():
        cluster.start_tasktracker(name, f"--cpus={cpus}", "--memory=16G", "--label=rack=a")
    cluster.start_tasktracker("gpu1", "--cpus=4", "--memory=16G", "--resource=gpu=0,1")
    script = cluster.folder / "align"
    script.write_text(ALIGN)
    script.chmod(0o755)

    samples = "--array=1-600"
    index = cluster.submit("sleep 2", "--name=index-genome")
    align = cluster.jobclient("submit", "--name=align-reads", samples, "--memory=2G",
                              f"--after={index}", "--", "./align", "{}")
    check = cluster.submit("sleep 3", "--name=check-quality", "--array=1-12", f"--after={index}")
    calls = cluster.submit("sleep 1", "--name=call-variants", samples, f"--after-each={align}",
                           "--priority=-1")
    cluster.submit("true", "--name=report", f"--after-any={calls}", f"--after={check}")
    other = cluster.add_user("ml", "user")
    cluster.submit("sleep 120", other, "--name=train", "--array=1-3", "--resource=gpu:1")
    cluster.submit("true", other, "--name=sweep", "--array=1-5000", "--hold")
    cluster.jobclient("kill", cluster.submit("sleep 120", other, "--name=first-try"))
    for goal in [100, 200, 330]:
        eventually(lambda: cluster.json("status", align)["tasks"]["succeeded"] > goal, "progress")
    return align


def fail_some_rows(cluster: Cluster) -> str:
    (cluster.folder / "fit.py").write_text(FIT)
    (cluster.folder / "rows.csv").write_text(
        "sample,path,rate\nliver,fit.py,0.1\nkidney,/data/cohort-2/kidney.parquet,0.1\n"
        "lung,fit.py,fast\nheart,fit.py,0.3\n")
    job = cluster.jobclient("submit", "--name=fit-models", "--priority=1", "--csv=rows.csv",
                            "python3", "fit.py", "{path}", "{rate}")
    cluster.wait(job)
    return job


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with closing(Cluster()) as cluster, closing(Chromium()) as browser:
        link = cluster.jobclient("dashboard")
        browser.driver.get(link.split("#")[0])
        photograph(browser, folder / "empty", {"sign-in": "/"})
        browser.sign_in(link)
        pages = {"cluster": "/", "jobs": "/jobs", "trackers": "/trackers", "usage": "/usage",
                 "rpc": "/rpc"}
        photograph(browser, folder / "empty", pages)
        job = cluster.submit("echo {}", "--name=hello", "--array=1-20")
        photograph(browser, folder / "empty",
                   {"job": f"/jobs/{job}", "task": f"/jobs/{job}/tasks/1"})
        job = make_busy(cluster)
        table = fail_some_rows(cluster)
        cluster.trackers.pop("node3").kill()
        photograph(browser, folder / "busy",
                   {"job": f"/jobs/{job}", "task": f"/jobs/{job}/tasks/97",
                    "table": f"/jobs/{table}", "row": f"/jobs/{table}/tasks/2",
                    "tracker": "/trackers/gpu1", **pages})
        if errors := browser.errors():
            sys.exit("\n".join(errors))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
