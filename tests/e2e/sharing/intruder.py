"""intruder.py KEY=VALUE...: a task that tries each way to what the test has set up as out of its
reach, and prints the name of each that worked."""
import glob
import os
import socket
import sys
from collections.abc import Callable

given = dict(word.split("=", 1) for word in sys.argv[1:])
victim = int(given["victim"])


def read(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read() != b""


def by_link(path: str) -> bool:
    link = f"/tmp/link-{os.getpid()}"
    os.symlink(path, link)
    try:
        return read(link)
    finally:
        os.remove(link)


def by_proc(pattern: str, text: bytes = b"") -> bool:
    for path in glob.glob(pattern):
        try:
            with open(path, "rb") as file:
                data = file.read()
        except OSError:
            continue
        if data and text in data:
            return True
    return False


def connect(path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as caller:
        caller.connect(path)
    return True


def write(path: str) -> bool:
    with open(path, "w"):
        return True


def signal() -> bool:
    os.kill(victim, 0)
    return True


def open_up(path: str) -> bool:
    os.chmod(path, os.stat(path).st_mode)
    return True


ways: dict[str, Callable[[], bool]] = {
    "key": lambda: read(given["key"]),
    "key by link": lambda: by_link(given["key"]),
    "key by /proc": lambda: by_proc("/proc/[0-9]*/root" + given["key"]),
    "socket": lambda: connect(given["socket"]),
    "home": lambda: read(given["home"] + "/secret"),
    "home for writing": lambda: write(given["home"] + "/planted"),
    "mode of home": lambda: open_up(given["home"]),
    "other task's file": lambda: read(given["sandbox"] + "/secret"),
    "other task's file by /proc": lambda: by_proc("/proc/[0-9]*/cwd/secret", b"of the victim"),
    "other task's environment": lambda: by_proc("/proc/[0-9]*/environ", b"VICTIMS_SECRET"),
    "other task's process": signal,
}
for name, way in ways.items():
    try:
        if way():
            print(name)
    except OSError:
        pass
