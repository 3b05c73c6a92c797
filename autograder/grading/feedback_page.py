"""One student's feedback, as a self-contained page."""

from collections.abc import Sequence
from datetime import datetime

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.grading.record import Result
from fitgrade.autograder.runtime.present import task_html
from fitgrade.templates import render


def feedback_page(
    assignment: Assignment,
    result: Result,
    now: datetime,
    lines: Sequence[str] = (),
    total: tuple[float, float] | None = None,
) -> str:
    """Shows only what the student may see at that time.

    `lines` are remarks in plain text, such as a late penalty. `total` is the final score and its
    maximum, where they differ from the sum of the tasks.
    """
    shown = result.for_student(assignment, now)
    tasks = shown.marks.tasks if shown.status == "graded" else []
    score, maximum = total or (shown.marks.score, shown.marks.max_score)
    return render(
        "feedback.html.j2",
        title=assignment.title,
        result=shown,
        scored=shown.status == "graded" or (shown.status == "unreadable" and total is not None),
        score=f"{score:g}",
        maximum=f"{maximum:g}",
        sealed=sum(task.max_score for task in tasks if task.sealed),
        lines=lines,
        to_fix=[task_html(task) for task in tasks if task.status not in ("passed", "recorded")],
        done=[task_html(task) for task in tasks if task.status in ("passed", "recorded")],
    )
