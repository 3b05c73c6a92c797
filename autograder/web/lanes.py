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
from fitgrade.autograder.web.graders import GraderFailed, GradingProcess, ProcessGone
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
        # For each lane, the fresh jobs and then the backlog: by student, in the order of turns.
        self._queues: list[list[dict[str, list[_Job]]]] = [[{}, {}] for _ in _LANES]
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
                if (course, attempt.id) not in self._jobs:
                    job = self._jobs[course, attempt.id] = _Job(course, attempt, backlog)
                    self._queue(job)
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
        alive = True
        while alive:
            job, done = self._take(lane), False
            try:
                if result := self._grade(job, process):
                    job.course.save(job.attempt, result)
                    graded(job.course, job.student)
                    done = True
            except ProcessGone:
                alive = False
                if not self._closed:
                    log.error("A grading process was killed. Restart the server to replace it.")
            except Exception:  # such as a full disk
                log.exception("Attempt %s could not be graded. It stays queued.", job.attempt.id)
                time.sleep(_PAUSE_SECONDS)
            with self._changed:
                self._busy.remove(job.student)
                if done:
                    del self._jobs[job.course, job.attempt.id]
                else:
                    self._queue(job)
                self._changed.notify_all()

    def _queue(self, job: _Job) -> None:
        self._queues[job.lane][job.backlog].setdefault(job.student, []).append(job)

    def _take(self, lane: int) -> _Job:
        """Students take turns, each with their newest job first, and one at a time."""
        with self._changed:
            while True:
                for queue in self._queues[lane]:
                    if student := next((each for each in queue if each not in self._busy), None):
                        *others, job = queue.pop(student)
                        if others:
                            queue[student] = others
                        self._busy.add(student)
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
