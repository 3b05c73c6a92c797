"""Stop a top-level statement that turns out to be a long experiment."""

import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from .statements import Statement

_AGAIN = 0.01  # seconds until the next try, since a bare `except:` may swallow one


class TooSlow(KeyboardInterrupt):
    def __init__(self, statement: Statement) -> None:
        self.statement = statement


@contextmanager
def stopwatch(statement: Statement, seconds: float) -> Iterator[None]:
    """Raise TooSlow after this much CPU time. Windows has no such timer, so there it runs on."""

    def stop(number: int, frame: FrameType | None) -> None:
        for caller, _ in traceback.walk_stack(frame):
            if caller.f_code.co_filename.startswith("<frozen importlib"):
                return  # an import that is stopped halfway would leave its package broken
            if caller.f_code is statement.code:
                raise TooSlow(statement)

    if sys.platform == "win32":
        yield
        return
    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, _AGAIN)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
