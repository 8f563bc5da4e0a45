"""The errors that Muster itself raises. What a call raises comes back as itself."""

import concurrent.futures


class MusterError(Exception):
    """The base of all the others."""


class Unreachable(MusterError, ConnectionError):
    """There is no jobtracker, or it has stayed away for too long."""


class Refused(MusterError):
    """The jobtracker will not do this, and would say the same again."""


class NotFound(Refused):
    """There is no such job or task."""


class JobFailed(MusterError):
    """A job of commands has ended, and has not succeeded."""


class BrokenExecutor(MusterError, concurrent.futures.BrokenExecutor):
    """The executor can run no more calls."""


class InitializerFailed(BrokenExecutor):
    """The initializer raised the exception that is this one's cause."""


class CallError(MusterError):
    """One call has neither returned nor raised. The others go on."""


class WorkerCrashed(CallError):
    """Its process exited, or was ended by a signal."""


class TimeLimitExceeded(CallError):
    """It ran past `time_limit`."""


class MemoryLimitExceeded(CallError):
    """Its worker used more than `memory`."""


class CallKilled(CallError):
    """It was killed on request, or skipped with the rest of its job."""


class MachineLost(CallError):
    """Its tasktracker was lost more often than `max_lost` allows."""


class StartFailed(CallError):
    """No machine could start it: its Python, its folder or a module is missing there."""


class RemoteError(CallError):
    """Stands in for an exception that cannot be pickled."""


class RemoteTraceback(Exception):
    """The cause of an exception from a worker. Its text is the traceback there."""

    def __str__(self) -> str:
        return f'\n"""\n{self.args[0]}"""'
