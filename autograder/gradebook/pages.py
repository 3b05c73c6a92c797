"""Each student's feedback page, kept in step with their standing."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.gradebook.book import Gradebook
from fitgrade.autograder.gradebook.records import Standing
from fitgrade.autograder.grading.engine import HELD
from fitgrade.autograder.grading.feedback_page import feedback_page
from fitgrade.autograder.grading.record import Marks, Result
from fitgrade.autograder.runtime.variant import digest
from fitgrade.autograder.table import words

FOLDER = "feedback"

_OURS = b"\n<!-- Written by fitgrade, which replaces or removes this page. -->\n"
_PLAIN = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)\b)[a-z0-9][a-z0-9._@-]{0,80}")
_TOO_LATE = "Your hand-in came after the last accepted time, so it does not count."


def write_pages(book: Gradebook) -> list[Standing]:
    """Bring DIR/feedback up to date. Returns the standings that the pages show."""
    folder = book.assignment.folder / FOLDER
    folder.mkdir(mode=0o700, exist_ok=True)
    with _alone_in(folder):  # or a slower run could put older pages over these
        assignment, standings, now = book.extended(), book.standings(), datetime.now(timezone.utc)
        if assignment.plan.datasets and assignment.settings.policy.is_closed(now):
            book.mark_revealed()
        leftover = {path.name for path in folder.glob("*.html")}
        for standing in standings:
            if html := page(assignment, standing, now):
                name = page_name(standing.student)
                _update(folder / name, html + _OURS)
                leftover.discard(name)
        for path in (folder / name for name in leftover):
            if path.is_file() and path.read_bytes().endswith(_OURS):
                path.unlink()
    return standings


def page_name(student: str) -> str:
    """Safe on any system. A plain ID holds no plus sign, so no two students share a name."""
    if _PLAIN.fullmatch(student):
        return f"{student}.html"
    letters = re.sub(r"[^a-z0-9-]", "", "-".join(words(student))).strip("-")
    return f"{letters[:40]}+{digest(student)[:16]}.html"


def page(assignment: Assignment, standing: Standing, now: datetime) -> bytes | None:
    """None if there is nothing to tell. `assignment` is `Gradebook.extended()`."""
    result = standing.result
    if standing.status == "missing":
        return None
    if result is None or result.status == "review" or standing.status in ("late", "undated"):
        nothing = Marks(result.marks.file if result else "", "", [])
        if standing.status == "graded":  # by an override
            result = Result(standing.student, "graded", nothing)
        else:
            message = _TOO_LATE if standing.status == "late" else HELD
            result = Result(standing.student, "review", nothing, message)
    closed = assignment.settings.policy.is_closed(now)
    score = standing.score if closed else standing.open_score
    total = None if score is None else (score, standing.max_score)
    others = [member for member in (result.student, *result.group) if member != standing.student]
    result = replace(result, student=standing.student, group=others)
    html = feedback_page(assignment, result, now, remarks(standing), total)
    return html.encode(errors="replace")


def remarks(standing: Standing) -> list[str]:
    """For the student, in plain text: all that lies between the tasks and the final score."""
    if standing.status not in ("graded", "unmarked"):
        return []
    lines = []
    if standing.counted and standing.counted.id != standing.attempts[-1].id:
        last = standing.attempts[-1].result
        why = f" {last.message}" if last and last.status == "unreadable" else ""
        lines.append(f"This hand-in counts, not your last one.{why}")
    for mark in standing.written:
        worth = f"{mark.max_score:g} points"
        state = (
            f"awaits its mark, of {worth}" if mark.score is None else f"{mark.score:g} of {worth}"
        )
        comment = mark.comment or ("" if mark.answer or mark.score else "No answer was found.")
        lines.append(f"Written question {mark.question}: {state}. {comment}".strip())
    days, penalty = standing.lateness.days, standing.lateness.penalty
    if penalty and all(override.task for override in standing.overrides):
        lines.append(f"Late by {days} day{'s' * (days > 1)}: {penalty * 100:g}% is taken off.")
    for override in standing.overrides:
        what = override.task or "your score"
        lines.append(f"Your instructor set {what} to {override.score:g}: {override.reason}")
    return lines


def _update(path: Path, data: bytes) -> None:
    with suppress(FileNotFoundError):
        if path.read_bytes() == data:
            return
    draft = path.with_name(".draft")  # one name, so that killed runs leave no heap of them
    draft.write_bytes(data)
    draft.replace(path)


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    if sys.platform == "win32":  # where only the demo grades
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
