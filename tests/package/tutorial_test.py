#!/usr/bin/python3
"""tutorial_test.py BUILD [--update]: types the tutorial's commands, and compares what they print.

It runs in namespaces of its own, as the user ana on the machine head. ssh and scp lead to a second
home folder with the host name node1. With --update, it writes the real output into the tutorial.
"""

import difflib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TUTORIAL = Path(__file__).resolve().parents[2] / "docs/tutorial.md"
SKIPPED = 77
MARK = "\x1e"
NAMESPACES = [
    "unshare",
    "--map-root-user",
    "--net",
    "--uts",
    "--mount",
    "--pid",
    "--kill-child",
    "--mount-proc",
]

SET_UP = """
    ip link set lo up && hostname head || exit
    mount --bind passwd /etc/passwd && mount --bind hosts /etc/hosts && mount --bind . /home || exit
    cd /home/ana
    exec unshare --map-user=1000 --map-group=1000 env -i HOME=/home/ana USER=ana \\
      PATH=/home/ana/.local/bin:/usr/bin:/bin bash ../script 2>&1"""

OTHER_MACHINE = """
    scp() { cp -p "$2" /home/node1/; }
    ssh() {
      while jobclient trackers | grep -q 'out of touch'; do sleep 0.05; done
      unshare --map-root-user --uts --mount sh -c '
        hostname node1 && mount --bind /home/node1 /home/ana && cd /home/ana &&
        exec unshare --map-user=1000 --map-group=1000 "$@"' - "${@:2}"
    }"""

# What differs from run to run: dates, durations, sizes, and the number of cores.
VARYING = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d|[\d.]+m?s\b|[\d.]+[KMGT]?i?B\b|\b0/\d+ "


def commands_in(block):
    commands = re.findall(r"^\$ .*\n(?:> .*\n)*", block, re.MULTILINE)
    return [(shown, re.sub(r"^[$>] ", "", shown, flags=re.MULTILINE)) for shown in commands]


def outputs_of(commands, build):
    with tempfile.TemporaryDirectory(prefix="muster-") as name:
        homes = Path(name)
        subprocess.run(
            [
                "cmake",
                "--install",
                build,
                "--component",
                "programs",
                "--prefix",
                homes / "ana/.local",
            ],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        shutil.copytree(homes / "ana", homes / "node1", symlinks=True, copy_function=os.link)
        (homes / "passwd").write_text(
            "root:x:0:0::/root:/bin/sh\nana:x:1000:1000::/home/ana:/bin/sh\n"
        )
        (homes / "hosts").write_text("127.0.0.1 localhost head node1\n")
        (homes / "script").write_text(
            OTHER_MACHINE + "".join(f"\n{typed}\nprintf '{MARK}'" for _, typed in commands)
        )
        printed = subprocess.run(
            [*NAMESPACES, "sh", "-c", SET_UP],
            cwd=homes,
            text=True,
            timeout=120,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            check=True,
        ).stdout
    return printed.split(MARK)


def steady_lines(text):
    """Python 3.11 and later mark the place of an error with a line of ^ and ~."""
    text = re.sub(r"--detach\n\d+", "--detach\nPID", text)
    lines = [" ".join(re.sub(VARYING, "...", line).split()) for line in text.splitlines()]
    return [line for line in lines if line.strip("|^~ ")]


def main(build, update):
    text = TUTORIAL.read_text()
    console = re.compile(r"(?<=^```console\n).*?(?=^```$)", re.MULTILINE | re.DOTALL)
    commands = [command for block in console.findall(text) for command in commands_in(block)]
    outputs = iter(outputs_of(commands, build))
    real = console.sub(
        lambda block: "".join(shown + next(outputs) for shown, _ in commands_in(block[0])), text
    )
    if update:
        TUTORIAL.write_text(real)
    elif changes := list(difflib.unified_diff(steady_lines(text), steady_lines(real), lineterm="")):
        sys.exit("\n".join(changes))


if __name__ == "__main__":
    if subprocess.run([*NAMESPACES, "true"], check=False).returncode != 0:
        print("This test needs user namespaces.")
        sys.exit(SKIPPED)
    main(sys.argv[1], "--update" in sys.argv)
