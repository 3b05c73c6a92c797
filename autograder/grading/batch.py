"""Grades a class."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.grading import pool
from fitgrade.autograder.grading.engine import Grader
from fitgrade.autograder.grading.identity import owns, shared_stamps
from fitgrade.autograder.grading.record import Result
from fitgrade.autograder.grading.submission import Submission


def grade_class(
    assignment: Assignment,
    submissions: Sequence[Submission],
    jobs: int | None = None,
    private: Sequence[Path] = (),
    *,
    trusted: bool = False,
) -> Iterator[tuple[int, Result]]:
    """Yield (position, result). A position comes again if its result has to be replaced."""
    cases = Cases(assignment)
    make_grader = partial(Grader, assignment, cases, private, trusted=trusted)
    if len(submissions) > 1:
        _build_hidden_cases(assignment, cases, submissions)
    stamps, stalled = {}, []
    for position, result in pool.run(make_grader, Grader.grade, submissions, jobs):
        stamps[position] = (submissions[position].students, result.stamp)
        stalled += [position] * result.stalled
        yield position, result

    shared = set() if assignment.roster else shared_stamps(stamps.values())
    held = [
        position
        for position, (students, stamp) in stamps.items()
        if stamp and stamp.code in shared and not owns(assignment, students, stamp)
    ]

    def grade_again(grader: Grader, position: int) -> Result:
        return grader.grade(submissions[position], shared_stamp=position in held)

    # A wall-clock expiry is retried once, alone.
    for positions, width in ((held, jobs), (stalled, 1)):
        for index, result in pool.run(make_grader, grade_again, positions, width):
            yield positions[index], result


def _build_hidden_cases(
    assignment: Assignment, cases: Cases, submissions: Iterable[Submission]
) -> None:
    """Before the processes fork, so that each suite is built once."""
    for submission in submissions:
        variant = assignment.variant_of(submission.students[0])
        for task in variant.tasks:
            if task in assignment.functions:
                cases.hidden(task, variant.options)
