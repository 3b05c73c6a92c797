"""Canvas: the Download Submissions zip and the gradebook export."""

import re
from collections import Counter
from typing import NamedTuple

from fitgrade.autograder.assignment.columns import Columns
from fitgrade.autograder.assignment.roster import Roster
from fitgrade.autograder.lms import plain
from fitgrade.autograder.lms.archive import Item
from fitgrade.autograder.lms.formats import Attempt, GradeColumn, Layout
from fitgrade.autograder.lms.people import Person
from fitgrade.autograder.table import Table, heading

_IDS = re.compile(r"(?=_([1-9]\d*)_(?:([1-9]\d*)_(.+)|((?:text|link)\.html))$)")
_ANONYMOUS = re.compile(r"(LATE_)?(anon_[A-Za-z0-9]{5})_(?:(\d+)_(.+)|((?:text|link)\.html))")
_REPEAT = re.compile(r"-([1-7]|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=\.[^.]+$)")


class _Reading(NamedTuple):
    """One way to read `<name>[_LATE]_<user>_<attachment>_<file>`."""

    name: str
    late: bool
    user: str
    attachment: str  # "" for a text or link entry
    file: str


def attempts(items: list[Item], roster: Roster) -> list[Attempt]:
    readings = {
        item: found for item in items if not item.is_dir and (found := _readings(item.name))
    }
    work = plain.work(items)  # a plain file can have two numbers in its name by chance
    if 2 * sum(item in readings for item in work) <= len(work):
        return []
    lengths = Counter(len(r[0].attachment) for r in readings.values() if len(r) == 1)
    del lengths[0]
    usual = max(lengths, key=lengths.__getitem__, default=0)

    def doubt(reading: _Reading) -> tuple[bool, bool, int, bool]:
        """Names and files may hold numbers too; one download's attachment IDs are of one size."""
        odd = abs(len(reading.attachment) - usual) if usual and reading.attachment else 0
        known = roster.find_lms_id(reading.user)
        return odd > 1, not known, odd, len(reading.user) < 3

    by_user: dict[str, Attempt] = {}
    for item, candidates in readings.items():
        name, late, user, attachment, file = min(candidates, key=doubt)
        attempt = by_user.setdefault(user, Attempt([Person("canvas", name, user)], late=late))
        attempt.files.append((file, item))
        if attachment:  # on upload, Canvas takes the first two numbers for user and attachment
            letters = "".join(filter(str.isalpha, name))
            attempt.feedback = f"{letters}_{user}_{attachment}_feedback.html".lstrip("_")
    for attempt in by_user.values():
        attempt.files = _without_repeat_marks(attempt.files)
    return list(by_user.values())


def _readings(entry: str) -> list[_Reading]:
    if found := _ANONYMOUS.fullmatch(entry):
        late, user, attachment, file, text = found.groups("")
        return [_Reading("", bool(late), user, attachment, file or text)]
    readings = []
    for found in _IDS.finditer(entry):
        name, (user, attachment, file, text) = entry[: found.start()], found.groups("")
        if name.endswith(("_LATE", "_late")):
            return [_Reading(name[:-5], True, user, attachment, file or text)]
        if not re.search(r"[.\s]", name):
            readings.append(_Reading(name, False, user, attachment, file or text))
    return readings


def _without_repeat_marks(files: list[tuple[str, Item]]) -> list[tuple[str, Item]]:
    """A second upload of utils.py is called utils-1.py, which `import utils` would not find."""
    bare = [_REPEAT.sub("", name) for name, _ in files]
    counts = Counter(bare)
    return [(p if counts[p] == 1 else name, i) for p, (name, i) in zip(bare, files, strict=True)]


def layout(table: Table, columns: Columns) -> Layout | None:
    if columns.lms != "canvas":
        return None
    header = table.rows[columns.header]
    user = next(column for kind, column in columns.ids if kind == "lms")
    extra = [row for row in table.below(columns.header).values() if not row[user]]
    points = next((r for r in extra if any(r[:user]) and any(map(table.number, r))), None)
    found = []
    for index, cell in enumerate(header):
        titled = re.fullmatch(r"(.*) \(\d+\)", cell.strip(), re.DOTALL)
        maximum = table.number(points[index]) if points else None
        read_only = points and heading(points[index]) == "readonly"
        if maximum is not None or (titled and not read_only):
            found.append(GradeColumn(index, titled[1] if titled else cell.strip(), maximum))
    return Layout("canvas", found)
