"""Answers that went wrong alike: by a known mistake, or in a way that has no name yet."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from fitgrade.autograder.gradebook.report.work import Work
from fitgrade.autograder.runtime.result import TaskResult


@dataclass
class Group:
    example: TaskResult
    shown: str  # the student whose answer that is
    options: dict[str, Any]  # theirs, for this task
    count: int = 0  # of hand-ins
    students: list[str] = field(default_factory=list)


def mistakes(work: Sequence[Work]) -> list[Group]:
    return _grouped(work, lambda result, _: result.mistake)


def unexplained(work: Sequence[Work]) -> list[Group]:
    """Other options mean other cases, so only answers to one statement can be compared."""

    def key(result: TaskResult, options: dict[str, Any]) -> Hashable:
        if result.mistake or result.status in ("passed", "missing"):
            return None
        return tuple(options.values()), result.status, result.behaviour or result.message

    return _grouped(work, key)


def _grouped(
    work: Sequence[Work], key: Callable[[TaskResult, dict[str, Any]], Hashable]
) -> list[Group]:
    """By task and key, the largest first. An answer whose key is None is in no group."""
    groups: dict[Hashable, Group] = {}
    for each in work:
        for task, result in each.tasks.items():
            if (kind := key(result, each.options[task])) is not None:
                first = Group(result, each.students[0], each.options[task])
                group = groups.setdefault((task, kind), first)
                if result.example and not group.example.example:
                    group.example, group.shown = result, each.students[0]
                group.count += 1
                group.students += each.students
    return sorted(groups.values(), key=lambda group: -group.count)
