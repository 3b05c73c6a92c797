"""Blackboard: the Assignment File Download zip and the Grade Center download."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime

from fitgrade.autograder.assignment.columns import Columns
from fitgrade.autograder.assignment.roster import Roster
from fitgrade.autograder.lms.archive import Item
from fitgrade.autograder.lms.formats import Attempt, GradeColumn, Layout
from fitgrade.autograder.lms.people import Person
from fitgrade.autograder.table import Table, heading

# <title>_<username>_attempt_<time>_<file>, or .txt for the receipt. "attempt" may be translated.
_ENTRY = re.compile(r"(.+?_.+?)_[^\W\d_]+_(20\d\d(?:-\d\d){5})(?:_(.+)|\.txt)")
_COLUMN = re.compile(r"(.*?) ?(?:\[[^\[\]:]*: ?([\d.,]+) ?([^\[\]]*)\] ?)?\|\d+")
_NOT_POINTS = {"percentage", "letter", "text", "completeincomplete"}


def attempts(items: list[Item], roster: Roster) -> list[Attempt]:
    found: dict[str, dict[datetime, Attempt]] = defaultdict(dict)
    for item in items:
        if not item.is_dir and (entry := _ENTRY.fullmatch(item.name)):
            with suppress(ValueError):  # no real date
                time = datetime.strptime(entry[2], "%Y-%m-%d-%H-%M-%S")
                attempt = found[entry[1]].setdefault(time, Attempt([], submitted=time))
                if entry[3]:
                    attempt.files.append((entry[3], item))
                else:
                    attempt.receipts.append(item)
    shared = os.path.commonprefix(list(found))  # noqa: RUF071 (these are not paths)
    for stem, by_time in found.items():
        receipts = [receipt for attempt in by_time.values() for receipt in attempt.receipts]
        person = _person(stem, receipts, shared, roster)
        for attempt in by_time.values():
            attempt.people.append(person)
    return [attempt for by_time in found.values() for attempt in by_time.values()]


def _person(stem: str, receipts: list[Item], shared: str, roster: Roster) -> Person:
    """Both title and username may hold underscores, so it takes more than the name to part them."""
    endings = [stem[i + 1 :] for i, letter in enumerate(stem[:-1]) if letter == "_"]
    receipt = receipts[0].preview() if receipts else ""
    if (named := re.match(r"[^:\n]*: *(.*) \((.+)\)", receipt)) and named[2] in endings:
        return Person("blackboard", named[1], ids=(named[2],))
    # The title is what all entries share. A shorter ending could be another student's username.
    user = stem[shared.rfind("_", 0, -1 if shared == stem else None) + 1 :]
    user = user if user in endings else endings[-1]
    for ending in endings[: endings.index(user) + 1]:
        if roster.find(ending):
            return Person("blackboard", ids=(ending,))
        if roster.members(ending):
            return Person("blackboard", ending)
    return Person("blackboard", ids=(user,))


def layout(table: Table, columns: Columns) -> Layout | None:
    header = table.rows[columns.header]
    graded = {
        i: found for i, cell in enumerate(header) if (found := _COLUMN.fullmatch(cell.strip()))
    }
    if not graded:
        return None
    points = [
        GradeColumn(index, found[1], table.number(found[2] or ""))
        for index, found in graded.items()
        if heading(found[3] or "") not in _NOT_POINTS and "Pts: up to" not in found[1]
    ]
    # Comments come only with a single column; with several they would belong to the last.
    at = {heading(cell): i for i, cell in enumerate(header) if len(graded) == 1}
    comments = at.get("feedbacktolearner", at.get("feedbacktouser"))
    return Layout("blackboard", points, comments, at.get("feedbackformat"))
