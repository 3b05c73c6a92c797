"""Grades the stored attempts that need it, and works out whose score moved."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial

from fitgrade.autograder.gradebook.book import Gradebook
from fitgrade.autograder.gradebook.records import Attempt, Standing
from fitgrade.autograder.grading.batch import Job, grade_class
from fitgrade.autograder.grading.record import Result
from fitgrade.autograder.runtime.result import TaskResult

_SAVE_SECONDS = 0.5  # results are committed together; a killed run makes these again

Progress = Callable[[int], AbstractContextManager[Callable[[], None]]]
Batch = Callable[[Sequence[Job]], Iterable[tuple[int, Result]]]


@dataclass(frozen=True)
class Change:
    before: Standing
    after: Standing
    reasons: list[str]


def grade_pending(
    book: Gradebook,
    attempts: Sequence[Attempt] | None = None,
    batch: Batch | None = None,
    progress: Progress = lambda total: nullcontext(lambda: None),
) -> None:
    """Grade `attempts`, by default the stale ones, then any whose stamp proved to be shared.

    `batch` is `grade_class` with its options. With nothing to do, no sandbox is started.
    """
    batch = batch or partial(grade_class, book.assignment)
    attempts = book.pending(retry=False) if attempts is None else attempts
    _grade(book, attempts, batch, progress)
    if attempts and not book.assignment.roster:
        held = book.pending(retry=False)
        _grade(book, held, batch, progress)
        new = {attempt.id for attempt in attempts if attempt.result is None}
        book.forget_replaced(each for each in held if each.id in new)  # nobody saw the first


def changes(book: Gradebook, standings: Sequence[Standing]) -> list[Change]:
    """Whose score a regrade has moved since `Gradebook.forget_replaced`, and why."""
    if not any(attempt.replaced for each in standings for attempt in each.attempts):
        return []
    earlier = {each.student: each for each in book.standings_before_regrade()}
    pairs = ((earlier.get(after.student, after), after) for after in standings)
    moves = (Change(before, after, list(_reasons(before, after))) for before, after in pairs)
    return [move for move in moves if move.reasons]


def _grade(book: Gradebook, attempts: Sequence[Attempt], batch: Batch, progress: Progress) -> None:
    if not attempts:
        return
    work = [(book.submission(attempt), attempt.shared_stamp) for attempt in attempts]
    done: list[tuple[Attempt, Result]] = []
    saved = time.monotonic()
    with progress(len(work)) as advance:
        try:
            for position, result in batch(work):
                done.append((attempts[position], result))
                advance()
                if time.monotonic() > saved + _SAVE_SECONDS:
                    book.save_all(done)
                    done, saved = [], time.monotonic()
        finally:
            if done:
                book.save_all(done)


def _reasons(before: Standing, after: Standing) -> Iterator[str]:
    old, new = before.result, after.result
    if not (old and new and before.counted and after.counted):
        return
    if before.counted.id != after.counted.id:
        yield "another attempt counts"
    if old.status != new.status:
        yield f"was {old.status}, now {new.status}"
    if "graded" in (old.status, new.status):
        was, now = ({task.task: task for task in each.marks.tasks} for each in (old, new))
        for name in {**was, **now}:
            if reason := _task_reason(was.get(name), now.get(name)):
                yield f"{name} {reason}"


def _task_reason(old: TaskResult | None, new: TaskResult | None) -> str:
    if old is None or new is None:
        return "was dropped" if new is None else "was added"
    if (old.score, old.max_score) == (new.score, new.max_score):
        return ""
    was, now = (task.mistake or task.status for task in (old, new))
    reasons = [f"was {was}, now {now}"] * (was != now)
    if old.max_score != new.max_score:
        reasons.append(f"is worth {new.max_score:g}, not {old.max_score:g}")
    return " and ".join(reasons) or f"scores {new.score:g}, not {old.score:g}"
