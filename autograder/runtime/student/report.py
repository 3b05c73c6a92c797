"""The outcome of the public checks, for a terminal, a notebook or a program."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, replace

from ..present import printable, prose_html, task_html, task_text
from ..result import TaskResult
from ..variant import Stamp

FORMAT = 1


@dataclass(frozen=True)
class Report:
    stamp: Stamp
    file: str
    tasks: list[TaskResult]
    notes: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return all(task.status == "passed" for task in self.tasks)

    @property
    def score(self) -> float:
        return round(sum(task.score for task in self.tasks), 4)

    @property
    def attempted(self) -> int:
        return sum(task.status != "missing" for task in self.tasks)

    def text(self) -> str:
        lines = [f"Checked {self.file} for {self.stamp.student}.", ""]
        for task in self._shown():
            block = task_text(task)
            lines += [block, ""] if "\n" in block else [block]
        if lines[-1]:
            lines.append("")
        for task in [task for task in self.tasks if task.example][1:2]:
            lines.append(f"For an example of another failure: python check.py {task.task}")
        return printable("\n".join([*lines, *self.notes, self._summary()]))

    def html(self) -> str:
        remarks = [*self.notes, self._summary()] if self.tasks[1:] else self.notes
        paragraphs = [f"<p>{prose_html(remark)}</p>" for remark in remarks]
        return "\n".join([*map(task_html, self._shown()), *paragraphs])

    def json(self) -> str:
        """In the shape of `fitgrade grade --json`. A data question passes by its form alone."""
        submission = {
            "student": self.stamp.student,
            "file": self.file,
            "status": "graded",
            "score": self.score,
            "max_score": round(sum(task.max_score for task in self.tasks), 4),
            "notes": self.notes,
            "tasks": [asdict(replace(task, behaviour=None)) for task in self.tasks],
        }
        return json.dumps({"format": FORMAT, "submissions": [submission]})

    def _shown(self) -> list[TaskResult]:
        """One example at a time, and a single line for each task that is not begun."""
        first = next((task for task in self.tasks if task.example), None)
        shown = []
        for task in self.tasks:
            if task.sealed:
                task = replace(task, status="recorded")
            elif self.tasks[1:] and task.message == f"{task.task} is still blank.":
                task = replace(task, message="")
            shown.append(task if task is first else replace(task, example=None))
        return shown

    def _summary(self) -> str:
        count = sum(task.status == "passed" for task in self.tasks)
        if not self.tasks[1:]:
            return "This check passes." if count else "This check does not pass yet."
        if self.passed:
            return f"All {count} checks pass."
        return f"Passing so far: {count} of {len(self.tasks)} checks."
