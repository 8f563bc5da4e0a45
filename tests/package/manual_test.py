#!/usr/bin/python3
"""manual_test.py BUILD: gives each command line in the manual's `sh` blocks to the real programs.

No jobtracker runs, and a job is only a dry run. So jobclient must get as far as to miss the
jobtracker or one of the example's files. A daemon's options must be in its help.
"""

import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(sys.argv[1]).resolve() / "bin"
UNREACHABLE = 4
MISSING = re.compile(
    "No such file|does not exist|inside a task|no jobtracker|matches no", re.IGNORECASE
)


def command_lines(script):
    """The words of each call of a program, also behind ssh or sudo, with 1 for a variable."""
    script = re.sub(r"(?m)(^|\s)#\s.*", "", script.replace("\\\n", " "))
    script = re.sub(
        r"(docker compose|kubectl) .*?\b(job|task)tracker", "", script
    )  # A container's name.
    script = re.sub(r"\d?>&\d|\d>", ">", script)
    lexer = shlex.shlex(script, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    words = []
    for word in [*lexer, "\n"]:
        if word and not word.strip("();<>|&\n"):
            if words:
                yield words
            words = []
        elif words:
            words.append(re.sub(r"^\$\w*$", "1", word))
        elif re.fullmatch("(.*bin/)?(jobclient|jobtracker|tasktracker)", word):
            words = [Path(word).name]


def complaint(program, *words):
    if program != "jobclient":
        known = (
            subprocess.check_output([PROGRAMS / program, "--help"], text=True)
            .replace(",", " ")
            .split()
        )
        return " ".join(
            word for word in words if word.startswith("--") and word.split("=")[0] not in known
        )
    starts = [at + 1 for at, word in enumerate(words) if word in ("submit", "run")][:1]
    words = [*words[: starts[0]], "--dry-run", *words[starts[0] :]] if starts else list(words)
    patience = [] if "--connect-timeout" in words else ["--connect-timeout=0"]
    with tempfile.TemporaryDirectory(prefix="muster-") as home:
        result = subprocess.run(
            [PROGRAMS / program, *patience, *words],
            cwd=home,
            text=True,
            timeout=60,
            check=False,
            env={"HOME": home, "PATH": "/usr/bin:/bin"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            **({"input": "1\n"} if {"-", "--pipe"} & set(words) else {"stdin": subprocess.DEVNULL}),
        )
    return (
        ""
        if result.returncode in (0, UNREACHABLE) or MISSING.search(result.stderr)
        else result.stderr
    )


def main():
    lines = [
        (page.name, words)
        for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
        for block in re.findall(
            r"^ *```sh\n(.*?)^ *```", page.read_text(), re.MULTILINE | re.DOTALL
        )
        for words in command_lines(block)
    ]
    with ThreadPoolExecutor(4) as pool:
        complaints = list(pool.map(lambda line: complaint(*line[1]), lines))
    for (page, words), text in zip(lines, complaints, strict=True):
        if text:
            print(f"{page}: {shlex.join(words)}\n  {text.strip()}")
    assert len(lines) > 100, len(lines)
    assert complaint("jobclient", "submit", "--time-limit", "soon", "true")
    assert complaint("tasktracker", "--cores", "2")
    sys.exit(any(complaints))


if __name__ == "__main__":
    main()
