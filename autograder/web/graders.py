"""The processes that grade. They are forked before the server has a thread, a key or a socket."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path

from fitgrade.autograder.grading.engine import Grader
from fitgrade.autograder.grading.record import Result
from fitgrade.autograder.grading.submission import Submission
from fitgrade.autograder.web.served import Served


class GraderFailed(Exception):
    """There is no result, through no fault of the student's."""


class _Overran(BaseException):
    """Not an Exception, or the engine would take it for a fault."""


class GradingProcess:
    """Grades one hand-in at a time, and gives up on it after `seconds`, unless that is 0."""

    def __init__(
        self, served: Mapping[str, Served], private: Sequence[Path], seconds: float, nice: int
    ) -> None:
        self._served, self._private, self._seconds, self._nice = served, private, seconds, nice
        self._graders: dict[str, Grader] = {}
        self._context = multiprocessing.get_context("fork")
        self._pipe, theirs = self._context.Pipe()
        self._keeper = self._context.Process(target=self._keep, args=[theirs])
        self._keeper.start()
        theirs.close()

    def grade(self, assignment: str, submission: Submission) -> Result | None:
        """None if it took too long."""
        try:
            self._pipe.send((assignment, submission))
            answer: Result | str | None = self._pipe.recv()
        except (EOFError, OSError):
            answer = "the grading process is gone"
        if isinstance(answer, str):
            raise GraderFailed(answer)
        return answer

    def close(self) -> None:
        self._keeper.terminate()

    def _keep(self, server: Connection) -> None:
        """Pass jobs to a child, and fork another if it dies. A threaded server cannot fork."""
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        os.nice(self._nice)
        parent = multiprocessing.parent_process()
        assert parent
        while True:
            pipe, theirs = self._context.Pipe()
            child = self._context.Process(target=self._work, args=[theirs])
            child.start()
            theirs.close()
            try:
                while parent.sentinel not in wait([parent.sentinel, server]):
                    pipe.send_bytes(server.recv_bytes())
                    if parent.sentinel in wait([parent.sentinel, pipe]):
                        return
                    server.send_bytes(pipe.recv_bytes())
                return
            except (EOFError, OSError):
                server.send("the grading process died")
            finally:
                child.terminate()
                child.join()

    def _work(self, keeper: Connection) -> None:
        signal.signal(signal.SIGALRM, _overran)
        try:
            while True:
                keeper.send(self._answer(*keeper.recv()))
        finally:
            for grader in self._graders.values():
                grader.__exit__()

    def _answer(self, name: str, submission: Submission) -> Result | str | None:
        try:
            if name not in self._graders:
                served = self._served[name]
                self._graders[name] = Grader(served.assignment, served.cases, self._private)
            signal.setitimer(signal.ITIMER_REAL, self._seconds)
            try:
                return self._graders[name].grade(submission)
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
        except (_Overran, Exception) as error:
            with suppress(KeyError):  # a sandbox that was interrupted is not trusted again
                self._graders.pop(name).__exit__()
            return None if isinstance(error, _Overran) else str(error)


def _overran(*_: object) -> None:
    raise _Overran
