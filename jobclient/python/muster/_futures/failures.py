"""The exception for a call whose task did not succeed."""

import pickle
from typing import Any

from .. import errors
from .._calls.outcomes import Failure


def last_attempt(task: dict[str, Any]) -> dict[str, Any]:
    """The attempt whose result is the task's, from `jobclient tasks --json`. Empty if none ran."""
    attempts = task["attempts"]
    return attempts[(task["accepted_attempt"] or len(attempts)) - 1] if attempts else {}


def read_failure(result: bytes) -> Failure | None:
    return Failure(*pickle.loads(result)) if result else None


def error_for(job: int, task: dict[str, Any], failure: Failure | None) -> BaseException:
    """`failure` is what the worker replied, if it did."""
    if failure and failure.stage == "call":
        return failure.exception()
    attempt = last_attempt(task)
    kind, cause = _classify(task["state"], attempt, failure)
    place = f" on {attempt['tracker']}" if attempt else ""
    error = kind(f"{task['item']} (task {job}.{task['task']}){place}: {cause}")
    error.__cause__ = failure.exception() if failure else None
    return error


def _classify(
    state: str, attempt: dict[str, Any], failure: Failure | None
) -> tuple[type[errors.MusterError], str]:
    if state != "failed":
        return errors.CallKilled, f"it was {state}"
    code, signal = attempt["exit_code"], attempt["signal"]
    ending = f"was ended by {signal}" if signal else f"exited with code {code}"
    cause = attempt["error"] or f"its worker {ending}"
    if cause.startswith("it ran confined"):
        cause = f"its worker {ending}; {cause}"
    if failure and failure.stage == "initializer":
        return errors.InitializerFailed, cause
    if attempt["state"] != "failed":
        return errors.MachineLost, attempt["error"] or "its tasktracker was stopped"
    if attempt["past_time_limit"]:
        return errors.TimeLimitExceeded, cause
    if attempt["past_memory_limit"]:
        return errors.MemoryLimitExceeded, cause
    return errors.WorkerCrashed if attempt["command_started"] else errors.StartFailed, cause
