"""taskvine_client.py SLOTS FOLDER: a TaskVine manager with one worker. See timing.py."""

import os
import subprocess
import sys
from pathlib import Path

import ndcctools.taskvine as vine
from timing import answer_requests

SETTINGS = {
    "resource-submit-multiplier": 8,  # Tasks wait at the worker.
    "proportional-resources": 0,
    "max-retrievals": 0,  # All results that are ready come in one go.
}


def main() -> None:
    slots, folder = sys.argv[1:]
    os.environ["CATALOG_HOST"] = "127.0.0.1"  # Else it announces itself to a public server.
    manager = vine.Manager(port=0, run_info_path=f"{folder}/vine", staging_path=folder)
    manager.disable_peer_transfers()
    for name, value in SETTINGS.items():
        manager.tune(name, value)

    def run(count: int, words: list[str]) -> list[int]:
        for _ in range(count):
            manager.submit(vine.Task(" ".join(words), cores=1, memory=1, disk=1))
        codes = []
        while not manager.empty():
            if task := manager.wait(5):
                codes.append(task.exit_code)
        return codes

    worker = subprocess.Popen(
        [Path(sys.executable).with_name("vine_worker"), f"--cores={slots}", "--gpus=0",
         f"--workspace={folder}/worker", "--parent-death", "--single-shot",
         "127.0.0.1", str(manager.port)],
        stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    try:
        answer_requests(run)
    finally:
        worker.terminate()
        worker.wait()


if __name__ == "__main__":
    main()
