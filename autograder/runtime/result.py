"""The outcome of one task."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Plot:
    """Two series over the positions 0, 1, 2, ..., from a public case."""

    caption: str
    got: list[float]
    expected: list[float]


@dataclass(frozen=True)
class Example:
    """A small call that shows the fault. It never comes from a scoring case."""

    code: str
    got: str | None = None
    expected: str | None = None
    traceback: str = ""
    printed: str = ""
    plot: Plot | None = None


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
