"""Brightspace (D2L): the zip of an assignment's submissions and the grade export."""

import re
from collections import Counter
from datetime import datetime

from fitgrade.autograder.assignment.columns import Columns
from fitgrade.autograder.assignment.roster import Roster
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.lms.archive import Item
from fitgrade.autograder.lms.formats import Attempt, GradeColumn, Layout
from fitgrade.autograder.lms.people import Person
from fitgrade.autograder.table import Table, heading, words

# <user>-<assignment> - <name> - <date and time>, then " - <file>" unless it is a folder.
_ENTRY = re.compile(r"(\d+)-\d+ ?- (.+?) ?- ((?:(?! - ).)*?\b20\d\d\b(?:(?! - ).)+)(?: - (.+))?")
_TIME = re.compile(r"(.*\b20\d\d\b.*?)\s(\d\d?)[:_ h]*(\d\d)\s*(?:([ap])\.? ?m\.?)?", re.IGNORECASE)
# How each month starts in English, French, Spanish, Portuguese, Dutch and German.
_MONTHS = [
    *("jan|ene", "f", "mar|maa|mrt", "ap|avr|abr", "may|mai|mei", "jun|juin"),
    *("jul|juil", "au|aou|ago", "se", "oct|okt|out", "nov", "dec|dez|dic"),
]
_COLUMN = re.compile(r"(.*) Points Grade(?: ?<.*?(?:Max ?Points: ?([\d.,]+).*)?>)?", re.IGNORECASE)


def attempts(items: list[Item], roster: Roster) -> list[Attempt]:
    found: dict[tuple[str, str], Attempt] = {}
    for item in items:
        if entry := _ENTRY.fullmatch(item.name):
            user, name, time, file = entry.groups("")
            new = Attempt([Person("brightspace", name, user)], submitted=_parse_time(time))
            found.setdefault((user, time), new).files.append((file, item))
    counts = Counter(user for user, _ in found)
    for (user, time), attempt in found.items():
        if attempt.submitted is None and counts[user] > 1:
            raise UserError(
                f"{attempt.items[0]}: cannot read the date '{time}', so the order of attempts is "
                "unknown. Set your Brightspace account to English and download again"
            )
    return list(found.values())


def _parse_time(text: str) -> datetime | None:
    """Read `Mar 4, 2026 915 PM` or `4 mars 2026 2115`. The time has no colon."""
    parts = _TIME.fullmatch(text.strip())
    if not parts:
        return None
    date, hour = words(parts[1]), int(parts[2])
    if parts[4]:
        hour = hour % 12 + 12 * (parts[4].lower() == "p")
    months = [n for n, month in enumerate(_MONTHS, 1) for word in date if re.match(month, word)]
    try:
        (month,), (day, year) = months, sorted(int(word) for word in date if word.isdecimal())
        return datetime(year, month, day, hour, int(parts[3]))
    except ValueError:
        return None


def layout(table: Table, columns: Columns) -> Layout | None:
    header = table.rows[columns.header]
    found = [
        GradeColumn(index, column[1], table.number(column[2] or ""))
        for index, cell in enumerate(header)
        if (column := _COLUMN.fullmatch(cell.strip()))
    ]
    recognised = found or "endoflineindicator" in map(heading, header)
    return Layout("brightspace", found) if recognised else None
