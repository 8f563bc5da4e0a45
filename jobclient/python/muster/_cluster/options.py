"""Turns keywords into a job, by the same code that reads the options of `jobclient submit`."""

import difflib
import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime, timedelta

from .. import _native

_DURATIONS = {"time_limit", "retry_delay", "linger"}
_PAIR_SEPARATORS = {"resource": ":", "require": "="}

KEYWORDS = frozenset({name.replace("-", "_") for name in _native.job_options()})


def _words_of(keyword: str, value: object) -> list[str]:
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, datetime):
        return [value.isoformat(timespec="seconds")]
    if value is True:
        return []
    if isinstance(value, int | float) and keyword in _DURATIONS:
        return [f"{round(value * 1000)}ms"]
    if isinstance(value, int | float) and keyword == "begin":
        return [f"+{round(value * 1000)}ms"]
    if isinstance(value, int) and keyword == "memory":
        return [f"{value}B"]
    if isinstance(value, Mapping):
        separator = _PAIR_SEPARATORS.get(keyword, "=")
        return [f"{name}{separator}{each}" for name, each in value.items()]
    if isinstance(value, list | tuple):
        return [word for each in value for word in _words_of(keyword, each)]
    return [
        os.fspath(value) if isinstance(value, os.PathLike) else str(getattr(value, "id", value))
    ]


def variables_of(keywords: Mapping[str, object]) -> list[str]:
    return _words_of("env", keywords.get("env") or [])


def make_draft(
    keywords: Mapping[str, object],
    allowed: Collection[str],
    command: Sequence[str],
    ship: Callable[[str], tuple[str, int]],
) -> _native.Draft:
    """Raises TypeError for an unknown keyword, and ValueError for a bad value."""
    options: dict[str, list[str]] = {}
    for keyword, value in keywords.items():
        if keyword not in allowed:
            close = difflib.get_close_matches(keyword, allowed, n=1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            raise TypeError(f"unexpected keyword argument {keyword!r}{hint}")
        if value is None or value is False or (keyword == "gpus" and value == 0):
            continue
        options.setdefault(keyword.replace("_", "-"), []).extend(_words_of(keyword, value))
    try:
        return _native.Draft(options, command, ship)
    except ValueError as error:
        raise ValueError(re.sub(r"--([a-z-]+)", _as_keyword, str(error))) from None


def _as_keyword(option: re.Match[str]) -> str:
    keyword = option[1].replace("-", "_")
    return keyword if keyword in KEYWORDS else option[0]
