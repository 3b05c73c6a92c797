"""The hand-ins that the report's statistics rest on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.gradebook.records import Standing
from fitgrade.autograder.runtime.result import TaskResult


@dataclass(frozen=True)
class Work:
    """One hand-in as the checks marked it, before overrides and late penalties."""

    students: tuple[str, ...]
    tasks: dict[str, TaskResult]
    options: dict[str, dict[str, Any]]  # for each task, the values of the options that it has

    def share(self, tasks: Sequence[str]) -> float | None:
        """The share of those tasks' points that it earned. None if it has none to earn."""
        results = [self.tasks[name] for name in tasks if name in self.tasks]
        maximum = sum(result.max_score for result in results)
        return sum(result.score for result in results) / maximum if maximum else None


def counted_work(assignment: Assignment, standings: Sequence[Standing]) -> list[Work]:
    """Each graded attempt that counts for someone. A group's is there once."""
    work = {}
    for each in standings:
        result = each.result
        if each.counted and result and result.status == "graded" and each.status != "late":
            chosen = assignment.variant(result.marks.variant).options
            tasks = {task.task: task for task in result.marks.tasks}
            functions = assignment.functions
            options = {n: functions[n].own(chosen) if n in functions else {} for n in tasks}
            work[each.counted.id] = Work(each.counted.students, tasks, options)
    return list(work.values())
