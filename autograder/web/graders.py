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
from fitgrade.autograder.sandbox import Sandbox
from fitgrade.autograder.web.served import Served

_MAX_WARM = 3  # sandboxes in a process, one for each assignment


class GraderFailed(Exception):
    """There is no result, through no fault of the student's."""


class ProcessGone(Exception):
    """It was killed from outside, and grades no more."""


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
            raise ProcessGone from None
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
            child = self._context.Process(target=self._work, args=[theirs, [server, pipe]])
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

    def _work(self, keeper: Connection, inherited: Sequence[Connection]) -> None:
        for pipe in inherited:  # or nobody would notice the keeper's death
            pipe.close()
        signal.signal(signal.SIGALRM, _overran)
        try:
            with suppress(EOFError, ConnectionError):
                while True:
                    keeper.send(self._answer(*keeper.recv()))
        finally:
            for grader in self._graders.values():
                grader.__exit__()

    def _answer(self, name: str, submission: Submission) -> Result | str | None:
        try:
            grader = self._graders.pop(name) if name in self._graders else self._new_grader(name)
            self._graders[name] = grader
            signal.setitimer(signal.ITIMER_REAL, self._seconds)
            try:
                return grader.grade(submission)
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
        except (_Overran, Exception) as error:
            with suppress(KeyError):  # a sandbox that was interrupted is not trusted again
                self._graders.pop(name).__exit__()
            return None if isinstance(error, _Overran) else str(error)

    def _new_grader(self, name: str) -> Grader:
        if len(self._graders) >= _MAX_WARM:
            self._graders.pop(next(iter(self._graders))).__exit__()  # the longest unused
        served = self._served[name]
        sandbox = Sandbox(served.assignment.limits, served.assignment.rules.allow, self._private)
        _lower_sandboxes(self._nice)
        sandbox.start()  # its warm-up, which may be long, is not part of a hand-in's time
        return Grader(served.assignment, served.cases, sandbox=sandbox)


def _lower_sandboxes(nice: int) -> None:
    """Each is a session of its own, and Linux may share out time by session before niceness."""
    with suppress(OSError):
        for child in Path("/proc/thread-self/children").read_text().split() if nice else ():
            Path(f"/proc/{child}/autogroup").write_text(str(nice))


def _overran(*_: object) -> None:
    raise _Overran
