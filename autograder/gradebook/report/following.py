"""Finds hand-ins that answer a classmate's variant, where honest slips are an unlikely cause.

With few options, almost any mix of values is somebody's, so a match alone says nothing. The
evidence is in how many options a hand-in gets wrong *towards an unusual value*. An option's first
value is the textbook's, and following it is never evidence.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.authoring.suites import convention_name, departures
from fitgrade.autograder.gradebook.records import Standing
from fitgrade.autograder.gradebook.report.work import Work

MIN_UNUSUAL = 2  # anyone can misread one option
MIN_SLIP_RATE = 0.05  # for each option, even if nobody else in the class slipped
MAX_EXPECTED = 0.05  # honest hand-ins like it, in a class of this size


@dataclass(frozen=True)
class Reading:
    """What a hand-in's answers show of the options that it follows."""

    followed: dict[str, Any]
    asked: dict[str, Any]  # its own values, where it follows others
    unusual: set[str]  # those of `asked` where it does not follow the textbook either
    tasks: list[str]  # the answers that are right for another variant


@dataclass(frozen=True)
class Match:
    students: tuple[str, ...]
    reading: Reading
    classmates: list[str]
    expected: float


def matches(
    assignment: Assignment, standings: Sequence[Standing], work: Sequence[Work]
) -> list[Match]:
    """The least likely first."""
    readings = [_reading(assignment, each) for each in work]
    seen = Counter(option for reading in readings for option in reading.followed)
    slips = Counter(option for reading in readings for option in reading.unusual)
    unlikely = []
    for each, reading in zip(work, readings, strict=True):
        if len(reading.unusual) < MIN_UNUSUAL:
            continue
        rates = [  # in the rest of the class
            max(MIN_SLIP_RATE, (slips[name] - (name in reading.unusual)) / max(seen[name] - 1, 1))
            for name in reading.followed
        ]
        one_fits = math.prod(1 / len(assignment.plan.options[name]) for name in reading.followed)
        any_fits = 1 - (1 - one_fits) ** (len(standings) - 1)
        expected = len(work) * _at_least(len(reading.unusual), rates) * any_fits
        if expected < MAX_EXPECTED:
            unlikely.append(Match(each.students, reading, [], expected))
    for student in (each.student for each in standings) if unlikely else ():
        variant = assignment.variant_of(student)
        for match in unlikely:
            fits = match.reading.followed.items() <= variant.options.items()
            if (
                fits
                and {*match.reading.tasks} <= {*variant.tasks}
                and student not in match.students
            ):
                match.classmates.append(student)
    return sorted((m for m in unlikely if m.classmates), key=lambda match: match.expected)


def _reading(assignment: Assignment, work: Work) -> Reading:
    own, other, unusual, tasks = {}, {}, set(), []
    for name, result in work.tasks.items():
        options = work.options[name]
        if result.status == "passed":
            own.update(options)
        elif options and (result.mistake or "").startswith("follows_"):
            task = assignment.functions[name]
            conventions = {convention_name(each): each for each in departures(task, options)}
            if differing := conventions.get(result.mistake or ""):
                own.update(options)
                other.update(differing)
                unusual |= {k for k, v in differing.items() if v != task.options[k].values[0]}
                tasks.append(name)
    return Reading(own | other, {name: own[name] for name in other}, unusual, tasks)


def _at_least(count: int, chances: Iterable[float]) -> float:
    """The chance that so many of these independent events happen."""
    exactly = np.ones(1)
    for chance in chances:
        exactly = np.convolve(exactly, np.array([1 - chance, chance]))
    return float(exactly[count:].sum())
