"""The outcome of one task."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Example:
    """A small call that shows the fault. It never comes from a scoring case."""

    code: str
    got: str | None = None
    expected: str | None = None
    traceback: str = ""
    printed: str = ""


@dataclass(frozen=True)
class TaskResult:
    task: str
    status: str  # passed, failed, missing, error, timeout or memory
    score: float
    max_score: float
    mistake: str | None = None
    message: str = ""  # what the student reads
    example: Example | None = None
    sealed: bool = False  # a data question, whose mark is hidden until the deadline
    behaviour: str | None = None  # for the instructor: equal where answers fail alike
