"""Decides what is graded next, so that slow hand-ins wait only for each other.

Every attempt starts in the first lane. One that outlasts a lane's time starts afresh in the next,
at a lower priority. The last lane has only the assignment's own limits, so no grade depends on
the lanes. The queue is in memory: at start-up the gradebooks say what still needs grading.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fitgrade.autograder.gradebook.records import Attempt
from fitgrade.autograder.grading.engine import HELD
from fitgrade.autograder.grading.pool import cores
from fitgrade.autograder.grading.record import Marks, Result
from fitgrade.autograder.web.courses import Course
from fitgrade.autograder.web.graders import GraderFailed, GradingProcess
from fitgrade.autograder.web.served import Served

_LANES = [(2.0, 0, 2), (15.0, 8, 1), (0.0, 19, 1)]  # seconds, niceness, processes for each core
_MAX_CORES = 8
_PAUSE_SECONDS = 2

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Job:
    course: Course
    attempt: Attempt
    backlog: bool  # nobody is waiting for it at a screen
    lane: int = 0
    retried: bool = False

    @property
    def student(self) -> str:
        return self.attempt.students[0]


class Lanes:
    def __init__(self, served: Mapping[str, Served], private: Sequence[Path]) -> None:
        self._processes = [
            (lane, GradingProcess(served, private, seconds, nice))
            for lane, (seconds, nice, each) in enumerate(_LANES)
            for _ in range(each * min(cores(), _MAX_CORES))
        ]
        self._changed = threading.Condition()
        self._jobs: dict[tuple[Course, int], _Job] = {}
        self._busy: set[str] = set()  # students
        self._turns: dict[str, float] = {}  # when each student was last served
        self._closed = False

    def start(self, graded: Callable[[Course, str], None]) -> None:
        for lane, process in self._processes:
            threading.Thread(target=self._drive, args=[lane, process, graded], daemon=True).start()

    def close(self) -> None:
        self._closed = True
        for _, process in self._processes:
            process.close()

    def add(self, course: Course, attempts: Iterable[Attempt], *, backlog: bool = False) -> None:
        with self._changed:
            for attempt in attempts:
                self._jobs.setdefault((course, attempt.id), _Job(course, attempt, backlog))
            self._changed.notify_all()

    def waiting(self, course: Course) -> int:
        with self._changed:
            return sum(job.course is course for job in self._jobs.values())

    def is_slow(self, course: Course, attempt: Attempt) -> bool:
        job = self._jobs.get((course, attempt.id))
        return bool(job and job.lane)

    def wait_for(self, course: Course, attempt: Attempt, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: (course, attempt.id) not in self._jobs, seconds)

    def _drive(
        self, lane: int, process: GradingProcess, graded: Callable[[Course, str], None]
    ) -> None:
        while not self._closed:
            job, done = self._take(lane), False
            try:
                if (result := self._grade(job, process)) and not self._closed:
                    job.course.save(job.attempt, result)
                    graded(job.course, job.student)
                    done = True
            except Exception:  # such as a full disk
                log.exception("Attempt %s could not be graded. It stays queued.", job.attempt.id)
                time.sleep(_PAUSE_SECONDS)
            with self._changed:
                self._busy.remove(job.student)
                if done:
                    del self._jobs[job.course, job.attempt.id]
                self._changed.notify_all()

    def _take(self, lane: int) -> _Job:
        """Students take turns, each with their newest attempt first."""

        def rank(job: _Job) -> tuple[bool, float, int]:
            arrived = job.attempt.received.timestamp()
            turn = self._turns.setdefault(job.student, arrived)
            return job.backlog, max(turn, arrived), -job.attempt.id

        with self._changed:
            while True:
                jobs = (job for job in self._jobs.values() if job.lane == lane)
                if job := min(
                    (j for j in jobs if j.student not in self._busy), key=rank, default=None
                ):
                    self._busy.add(job.student)
                    self._turns[job.student] = time.time()
                    return job
                self._changed.wait()

    def _grade(self, job: _Job, process: GradingProcess) -> Result | None:
        """None if the job is to run again."""
        course, attempt = job.course, job.attempt
        submission = replace(course.submission(attempt), read=course.files(attempt).copy)
        try:
            result = process.grade(course.assignment.name, submission)
        except GraderFailed as error:
            marks = Marks(submission.file, course.assignment.variant_of(job.student).code, [])
            notes = [f"The grader failed on this hand-in: {error}"]
            result = Result(job.student, "review", marks, HELD, notes, fault=True)
        if result is None:
            job.lane += 1
        elif (result.stalled or result.fault) and not job.retried:
            job.retried = True
            return None
        return result
