"""Grades one submission: reads it, decides whose variant it is, and marks it."""

import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.grading.handins import unpack
from fitgrade.autograder.grading.identity import identify
from fitgrade.autograder.grading.marking import Marking
from fitgrade.autograder.grading.record import Marks, Result
from fitgrade.autograder.grading.submission import Submission
from fitgrade.autograder.runtime.process import PlainProcess, Process
from fitgrade.autograder.runtime.result import TaskResult
from fitgrade.autograder.runtime.session import Session
from fitgrade.autograder.runtime.source import Source, Unreadable, read_sources
from fitgrade.autograder.runtime.variant import Variant, read_stamp
from fitgrade.autograder.runtime.written import read_written
from fitgrade.autograder.sandbox import Sandbox, Unconfined

HELD = "Your hand-in has arrived. Your instructor will look at it before it gets a grade."


class Grader:
    """Grades one hand-in at a time. Make one for each process or thread.

    `private` holds further paths that student code must not be able to read. With `trusted`,
    for code of our own, a system that cannot confine it is no obstacle.
    """

    def __init__(
        self,
        assignment: Assignment,
        cases: Cases | None = None,
        private: Sequence[Path] = (),
        *,
        trusted: bool = False,
        sandbox: Sandbox | None = None,  # one that was started early, with the same arguments
    ) -> None:
        self.assignment, self._trusted = assignment, trusted
        self._sandbox = sandbox or Sandbox(
            assignment.limits, assignment.rules.allow, [assignment.folder, *private]
        )
        self._start: Callable[[], Process] = self._sandbox.start
        self.cases = cases or Cases(assignment)

    def __enter__(self) -> "Grader":
        return self

    def __exit__(self, *_: object) -> None:
        self._sandbox.close()

    def grade(self, submission: Submission, *, shared_stamp: bool = False) -> Result:
        """`shared_stamp` says that another submitter's file has the same stamp."""
        student, *group = submission.students
        blank = partial(self._blank, submission.file, self.assignment.variant_of(student))
        try:
            sources = read_sources(unpack(submission.read()), self.assignment.tasks)
            results = [self._grade(source, submission, shared_stamp) for source in sources]
        except Unreadable as error:
            return Result(student, "unreadable", blank(str(error)), str(error), group=group)
        except UserError:
            raise
        except Exception:  # a fault of the grader is never a student's zero
            notes = [f"The grader failed on this hand-in.\n{traceback.format_exc()}"]
            return Result(student, "review", blank(HELD), HELD, notes, group, fault=True)
        return _best_copy(results)

    def mark(self, source: Source, variant: Variant, *, feedback: bool = True) -> Marking:
        with Session(self._process, source, self.assignment.rules) as session:
            marking = Marking(self.assignment, self.cases, variant, session)
            marking.run(feedback=feedback)
        return marking

    def _process(self) -> Process:
        try:
            return self._start()
        except Unconfined:
            if not self._trusted:
                raise
            self._start = partial(PlainProcess, self.assignment.limits)
            return self._start()

    def _grade(self, source: Source, submission: Submission, shared_stamp: bool) -> Result:
        student, *group = submission.students
        stamp = read_stamp(source.text())
        identity = identify(self.assignment, submission.students, stamp, shared_stamp)
        stalled = False

        def marks(code: str) -> Marks:
            nonlocal stalled
            marking = self.mark(source, self.assignment.variant(code))
            stalled = stalled or marking.stalled
            return Marks(source.name, code, marking.results)

        own = max(map(marks, identity.codes), key=lambda marks: marks.open_score)
        as_stamped = marks(identity.stamped) if identity.stamped else None
        notes = [identity.doubt] if identity.doubt else []
        if as_stamped:
            notes[0] += (
                f" It scores {own.score:g} as the submitter's variant,"
                f" and {as_stamped.score:g} as the stamp's."
            )
        questions = [question.name for question in self.assignment.settings.written]
        return Result(
            student=student,
            status="review" if identity.doubt else "graded",
            marks=own,
            message=HELD if identity.doubt else "",
            notes=notes,
            group=group,
            stamp=stamp,
            as_stamped=as_stamped,
            written=read_written(source, questions),
            stalled=stalled,
        )

    def _blank(self, file: str, variant: Variant, message: str) -> Marks:
        tasks = [
            TaskResult(task, "missing", 0.0, self.assignment.points(task), message=message)
            for task in variant.tasks
        ]
        return Marks(file, variant.code, tasks)


def _best_copy(results: list[Result]) -> Result:
    """Of several files in one hand-in, the better worked copy."""

    def attempted(result: Result) -> int:
        return sum(task.status != "missing" for task in result.marks.tasks)

    def merit(result: Result) -> tuple[float, bool, int]:
        score = max(marks.open_score for marks in (result.marks, result.as_stamped) if marks)
        return score, bool(attempted(result)) and result.status == "graded", attempted(result)

    best = max(results, key=merit)
    notes = [
        f"There is another worked copy, {other.marks.file}, which scores {other.marks.score:g}."
        for other in results
        if other is not best and attempted(other)
    ]
    # Students often write their prose in the notebook and their code in the .py file.
    written = {name: text for r in [*results, best] for name, text in r.written.items()}
    stalled = any(result.stalled for result in results)
    return replace(best, notes=best.notes + notes, written=written, stalled=stalled)
