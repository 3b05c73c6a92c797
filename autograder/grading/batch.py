"""Grades a class."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.grading import pool
from fitgrade.autograder.grading.engine import Grader
from fitgrade.autograder.grading.record import Result
from fitgrade.autograder.grading.submission import Submission
from fitgrade.autograder.sandbox import Sandbox

Job = tuple[Submission, bool]  # with whether another submitter's file has the same stamp


def grade_class(
    assignment: Assignment,
    work: Sequence[Job],
    jobs: int | None = None,
    private: Sequence[Path] = (),
    *,
    trusted: bool = False,
    sandbox: Sandbox | None = None,
) -> Iterator[tuple[int, Result]]:
    """Yield each (position, result) once. A `sandbox` that was started early is used first."""
    cases, early = Cases(assignment), iter([sandbox])

    def make_grader() -> Grader:
        return Grader(assignment, cases, private, trusted=trusted, sandbox=next(early, None))

    prepare = partial(_build_hidden_cases, assignment, cases, work)
    run = partial(pool.run, make_grader, grade_job, prepare=prepare)
    yield from retrying_stalls(run, work, jobs)


def retrying_stalls(
    run: Callable[[Sequence[Job], int | None], Iterable[tuple[int, Result]]],
    work: Sequence[Job],
    jobs: int | None,
) -> Iterator[tuple[int, Result]]:
    stalled = []
    for position, result in run(work, jobs):
        if result.stalled:
            stalled.append(position)
        else:
            yield position, result
    # A wall-clock expiry is retried once, alone.
    for index, result in run([work[each] for each in stalled], 1):
        yield stalled[index], result


def grade_job(grader: Grader, job: Job) -> Result:
    submission, shared_stamp = job
    return grader.grade(submission, shared_stamp=shared_stamp)


def _build_hidden_cases(assignment: Assignment, cases: Cases, work: Sequence[Job]) -> None:
    """Before the processes fork, so that each suite is built once."""
    for submission, _ in work:
        variant = assignment.variant_of(submission.students[0])
        for task in variant.tasks:
            if task in assignment.functions:
                cases.hidden(task, variant.options)
