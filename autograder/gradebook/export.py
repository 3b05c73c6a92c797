"""The grades as a plain CSV file."""

from collections.abc import Sequence

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.gradebook.records import Standing
from fitgrade.autograder.table import write_csv

_HEADER = ["student", "name", "score", "max_score", "status", "days_late", "penalty", "override"]


def plain_csv(assignment: Assignment, standings: Sequence[Standing]) -> str:
    """A review has no row. Anyone else without a grade has blank scores, and the cause."""
    parts = [task for task in assignment.tasks if task not in assignment.settings.dropped]
    parts += [question.name for question in assignment.settings.written]
    rows: list[Sequence[object]] = [[*_HEADER, *parts]]
    for each in standings:
        if each.status != "review":
            graded, scores = each.score is not None, _part_scores(each)
            late = [each.lateness.days, each.lateness.penalty] if graded else [None, None]
            reasons = "; ".join(f"{o.task}: " * bool(o.task) + o.reason for o in each.overrides)
            row = [each.shown, each.name, each.score, each.max_score, each.status, *late, reasons]
            rows.append([*row, *(scores.get(part) if graded else None for part in parts)])
    return write_csv(rows)


def _part_scores(standing: Standing) -> dict[str, float | None]:
    """Before any late penalty."""
    if standing.result is None or standing.result.status != "graded":
        return {}
    overridden = {override.task: override.score for override in standing.overrides}
    tasks = standing.result.marks.tasks
    return {
        **{t.task: min(overridden.get(t.task, t.score), t.max_score) for t in tasks},
        **{mark.question: mark.score for mark in standing.written},
    }
