"""Moodle: the Download all submissions zip and the offline grading worksheet."""

import re

from fitgrade.autograder.assignment.columns import DATE_HEADING, Columns
from fitgrade.autograder.assignment.roster import Roster
from fitgrade.autograder.lms.archive import Item
from fitgrade.autograder.lms.formats import Attempt, GradeColumn, Layout
from fitgrade.autograder.lms.people import Person
from fitgrade.autograder.table import Table, heading

# The number is a participant's or a group's; the default group has none.
_ENTRY = re.compile(r"(.*?)(?:_(\d+))?_assignsubmission_([a-z0-9]+)(?:_(.*))?")
_BLIND = {"participant", "participante", "partecipante", "teilnehmerin", "deelnemer"}
_NO = {"no", "nein", "non", "nee", "nao"}


def attempts(items: list[Item], roster: Roster) -> list[Attempt]:
    found: dict[tuple[str, str], Attempt] = {}
    for item in items:
        if entry := _ENTRY.fullmatch(item.name):
            name, number, plugin, file = entry.groups("")
            person = Person("moodle", "" if heading(name) in _BLIND else name, number)
            attempt = found.setdefault((name, number), Attempt([person]))
            attempt.files.insert(0 if plugin == "file" else len(attempt.files), (file, item))
            if number:  # the trailing underscore suits Moodle before and after 4.1
                folder = f"{name.replace('_', ' ')}_{number}_assignsubmission_file_"
                attempt.feedback = f"{folder}/feedback.html"
    return list(found.values())


def layout(table: Table, columns: Columns) -> Layout | None:
    """Headings are in the teacher's language, so columns are also found by place and content."""
    if columns.lms != "moodle":
        return None
    header = table.rows[columns.header]
    names = [heading(cell) for cell in header]
    rows = table.below(columns.header)
    maximum = _maximum_column(table, names, list(rows.values()))
    points = maximum and next(filter(None, (table.number(r[maximum]) for r in rows.values())), 0)
    if not maximum or not points:
        raise table.error(columns.header, "no Maximum Grade. Grade the assignment in points")
    grade = names.index("grade") if "grade" in names else maximum - 1
    dates = [c for c in range(maximum, len(header)) if DATE_HEADING.match(header[c])]
    comments = None
    if "feedbackcomments" in names:
        comments = names.index("feedbackcomments")
    elif dates and "grade" not in names and any(names[dates[-1] + 1 : dates[-1] + 2]):
        comments = dates[-1] + 1
    changeable = names.index("gradecanbechanged") if "gradecanbechanged" in names else maximum + 1
    locked = (i for i, row in rows.items() if heading("".join(row[changeable:][:1])) in _NO)
    notes: tuple[str, ...] = ()
    if dates and "grade" not in names and any(heading(row[dates[-1]]) for row in rows.values()):
        notes = (
            "Moodle may misread translated dates and skip rows that were graded before. If it "
            "does, tick the option to update records that were modified more recently.",
        )
    column = GradeColumn(grade, header[grade].strip(), points)
    return Layout("moodle", [column], comments, locked=frozenset(locked), notes=notes)


def _maximum_column(table: Table, names: list[str], rows: list[list[str]]) -> int | None:
    if "maximumgrade" in names:
        return names.index("maximumgrade")
    for column in reversed(range(2, len(names))):  # one number throughout, after the grades
        values = {table.number(row[column]) for row in rows}
        grades = [table.number(row[column - 1]) for row in rows if row[column - 1]]
        if len(values) == 1 and None not in values and None not in grades:
            return column
    return None
