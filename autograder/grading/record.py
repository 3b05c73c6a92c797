"""The result record. The terminal, JSON, HTML and every LMS route only present it."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.runtime.result import TaskResult
from fitgrade.autograder.runtime.variant import Stamp

FORMAT = 1


@dataclass(frozen=True)
class Marks:
    """One file, graded as one variant."""

    file: str
    variant: str  # its code
    tasks: list[TaskResult]

    @property
    def score(self) -> float:
        return round(sum(task.score for task in self.tasks), 4)

    @property
    def open_score(self) -> float:
        """Without data questions. Choosing by this, no one gains from handing in many guesses."""
        return round(sum(task.score for task in self.tasks if not task.sealed), 4)

    @property
    def max_score(self) -> float:
        return round(sum(task.max_score for task in self.tasks), 4)


@dataclass(frozen=True)
class Result:
    student: str
    status: str  # graded, review or unreadable
    marks: Marks
    message: str = ""  # for the student: why it is unreadable or held
    notes: list[str] = field(default_factory=list)  # for the instructor alone
    group: list[str] = field(default_factory=list)  # the other members, who share the grade
    stamp: Stamp | None = None
    as_stamped: Marks | None = None  # in a review: under the variant that the stamp names
    written: dict[str, str] = field(default_factory=dict)  # the answers to written questions
    fault: bool = False  # the grader failed, so the marks mean nothing
    stalled: bool = False  # the wall clock ran out, so it is worth grading once more, alone

    def for_student(self, assignment: Assignment, now: datetime) -> "Result":
        """All that the student may see at that time. A task that is still `sealed` has score 0."""
        detail, closed = assignment.detail(now), assignment.settings.policy.is_closed(now)

        def shown(task: TaskResult) -> TaskResult:
            task = replace(task, behaviour=None, sealed=task.sealed and not closed)
            if task.sealed and task.status in ("passed", "failed"):
                message = "Your answer is recorded. Its mark is shown after the deadline."
                return replace(task, status="recorded", score=0.0, message=message)
            if detail == "scores" and task.status != "missing":
                return replace(task, mistake=None, message="", example=None)
            return task if detail == "full" else replace(task, example=None)

        tasks = [] if self.status == "review" else list(map(shown, self.marks.tasks))
        marks = replace(self.marks, tasks=tasks)
        return Result(self.student, self.status, marks, self.message, group=self.group)

    def as_json(self, assignment: Assignment) -> list[dict[str, Any]]:
        """An entry of the `--json` document for each member of the group."""
        members = [self.student, *self.group]
        entry = {
            "file": self.marks.file,
            "status": self.status,
            "score": self.marks.score,
            "max_score": self.marks.max_score,
            "message": self.message,
            "notes": self.notes,
            "options": assignment.variant(self.marks.variant).options,
            "score_as_stamped": self.as_stamped and self.as_stamped.score,
            "tasks": self.marks.tasks,
        }
        return [
            {"student": member, **entry, "group": [m for m in members if m != member]}
            for member in members
        ]
