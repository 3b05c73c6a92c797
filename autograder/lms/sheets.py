"""Hands results back: fills the LMS's own grade file, and packs feedback pages."""

import html
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fitgrade.autograder.assignment.columns import find_columns
from fitgrade.autograder.assignment.roster import Roster, Student, students_by_row
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.grading.submission import Origin
from fitgrade.autograder.lms import blackboard, brightspace, canvas, moodle
from fitgrade.autograder.lms.formats import GradeColumn, Layout
from fitgrade.autograder.lms.people import Person, match, members
from fitgrade.autograder.runtime.variant import canonical
from fitgrade.autograder.table import Table, heading, read_table, words

_NOT_TO_BE_GRADED = {"ex", "excused", "exempt", "exempted", "na"}
_OUR_COMMENT = "Autograder: "  # what stands before this in a comment is the instructor's


@dataclass(frozen=True)
class Grade:
    ids: tuple[str, ...]  # the ID that is shown, then all others that we know
    name: str
    score: float
    max_score: float
    comment: str = ""
    origins: Sequence[Origin] = ()  # of the student's submissions, those of their group included


@dataclass
class Filled:
    """Students are listed by the first of `Grade.ids`."""

    lms: str
    column: str  # the heading of the column that was filled
    suffix: str  # for the new file: a workbook comes back as CSV, which is what an LMS takes
    data: bytes = b""
    filled: list[str] = field(default_factory=list)
    no_row: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def fill(
    path: Path, grades: Sequence[Grade], names: Sequence[str], column: str | None = None
) -> Filled:
    """Put the grades, scaled to its maximum, in the column named `column` or one of `names`.

    Every other cell stays as it is, so a student without a grade keeps what the file has.
    """
    table = read_table(path)
    columns = find_columns(table)
    modules = (canvas, moodle, blackboard, brightspace)
    layout = columns and next(filter(None, (m.layout(table, columns) for m in modules)), None)
    if not columns or not layout:
        raise UserError(
            f"{path}: this is not a Canvas gradebook, a Moodle grading worksheet, a Blackboard "
            "Grade Center download or a Brightspace grade export"
        )
    rows = {student: index for index, student in students_by_row(table, columns).items()}
    target = _choose_column(table, columns.header, layout, rows.values(), names, column)
    suffix = ".csv" if table.workbook else path.suffix
    result = Filled(layout.lms, table.rows[columns.header][target.index], suffix)
    result.notes += layout.notes
    if not target.maximum:
        result.notes.append(f"'{target.title}' states no maximum, so the scores are not scaled.")
    claims = _claims(grades, Roster(list(rows), columns.lms))
    placed = {grade.ids[0] for claimants in claims.values() for grade in claimants}
    result.no_row = [grade.ids[0] for grade in grades if grade.ids[0] not in placed]
    filled = []
    for student, (grade, *others) in claims.items():
        row, who = table.rows[rows[student]], student.name or student.id
        value = _scaled(grade, target, layout)
        if any(_scaled(other, target, layout) != value for other in others):
            ids = " and ".join(each.ids[0] for each in (grade, *others))
            result.notes.append(f"{who} was left alone: the grades of {ids} both lead to that row.")
        elif heading(row[target.index]) in _NOT_TO_BE_GRADED:
            result.notes.append(f"{who} was left alone: the file says {row[target.index]}.")
        elif rows[student] in layout.locked:
            result.notes.append(f"{who} was left alone: the grade is locked.")
        else:
            if (old := table.number(row[target.index])) not in (None, value):
                result.notes.append(f"{who} had {old:g} in the file, and now has {value:g}.")
            row[target.index] = f"{value:.2f}".replace(".", table.decimal_mark)
            _add_comment(row, grade.comment, layout)
            filled += [each.ids[0] for each in (grade, *others)]
    result.filled = list(dict.fromkeys(filled))
    result.data = table.write(_importable(table, columns.header))
    return result


def feedback_zip(pages: Iterable[tuple[Origin, bytes]]) -> bytes:
    """Pack HTML pages for Canvas or Moodle. Those with no `origin["feedback"]` have no place."""
    packed = io.BytesIO()
    names = set()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for origin, page in pages:
            if (name := origin.get("feedback")) and name not in names:  # a group has one page
                names.add(name)
                archive.writestr(name, page)
    if not names:
        raise UserError("a feedback zip needs hand-ins that came in a Canvas or Moodle download")
    return packed.getvalue()


def _choose_column(
    table: Table,
    header: int,
    layout: Layout,
    rows: Iterable[int],
    names: Sequence[str],
    column: str | None,
) -> GradeColumn:
    if layout.lms == "moodle":  # a worksheet belongs to one assignment
        return layout.columns[0]
    wanted = [name for name in ([column] if column else names) if name]
    cells = {each: table.rows[header][each.index].strip() for each in layout.columns}
    found: list[GradeColumn] = []
    for spell in (str.casefold, words, heading):
        keys = [key for name in wanted if (key := spell(name))]
        found = found or [c for c in cells if spell(c.title) in keys or spell(cells[c]) in keys]
    if not found:  # "HW1: Ridge" is only likely, so it must have no grades to lose
        graded = {i for row in rows for i, cell in enumerate(table.rows[row]) if table.number(cell)}
        parts = {c: set(map(heading, re.split(r":| [-–—] ", c.title))) for c in cells}
        found = [c for c in cells if parts[c].intersection(keys)]
        found = found if column or graded.isdisjoint(c.index for c in found) else []
    if len(found) == 1:
        return found[0]
    cause = "several columns are" if found else "no column of points is"
    choices = ", ".join(f"'{cells[c] if found else c.title}'" for c in found or cells)
    advice = f"Choose one with --column: {choices}" if cells else "Create it and export again"
    raise UserError(f"{table.path}: {cause} called {' or '.join(map(repr, wanted))}. {advice}")


def _claims(grades: Sequence[Grade], sheet: Roster) -> dict[Student, list[Grade]]:
    """The grades that lead to each row. A student's own grade comes before their group's."""
    people = [(grade, _person(grade, sheet.lms)) for grade in grades]
    found = match((person for _, person in people), sheet)
    own, shared = defaultdict(list), defaultdict(list)
    for grade, person in people:
        if person in found:
            own[found[person]].append(grade)
        for member in members(person, found.get(person), sheet):
            shared[member].append(grade)
    return {**shared, **own}


def _person(grade: Grade, lms: str) -> Person:
    """All that is known of a student. A group's origin also tells of the other members."""
    ids = [canonical(student_id) for student_id in grade.ids]
    told = [
        (o["lms"], p) for o in grade.origins for p in o.get("people", ()) if p["student"] in ids
    ]
    if not told:
        return Person("", grade.name, ids=tuple(ids))
    source, latest = ([each for each in told if each[0] == lms] or told)[-1]
    numbers = {canonical(person["number"]) for _, person in told}
    ids = [i for i in (*ids, *map(canonical, latest["ids"])) if i not in numbers]
    return Person(source, grade.name or latest["name"], latest["number"], tuple(ids))


def _scaled(grade: Grade, target: GradeColumn, layout: Layout) -> float:
    if not target.maximum or not grade.max_score:
        return round(grade.score, 2)
    share = grade.score / grade.max_score
    if layout.lms == "moodle":  # it silently skips a grade outside the range
        share = min(max(share, 0), 1)
    return round(share * target.maximum, 2)


def _add_comment(row: list[str], comment: str, layout: Layout) -> None:
    if layout.comments is None or not comment:
        return
    theirs = row[layout.comments].partition(_OUR_COMMENT)[0].removesuffix("<br>")
    ours = _OUR_COMMENT + "<br>".join(html.escape(comment, quote=False).splitlines())
    ours = ours.encode("ascii", "xmlcharrefreplace").decode()  # safe in the file's encoding
    row[layout.comments] = f"{theirs}<br>{ours}" if theirs.strip() else ours
    if layout.comment_format is not None and not row[layout.comment_format].strip():
        row[layout.comment_format] = "SMART_TEXT"


def _importable(table: Table, header: int) -> list[list[str]]:
    """Without the titles, empty rows and empty columns that an LMS would stumble over."""
    rows = [table.rows[index] for index in (header, *table.below(header))]
    used = [column for column in range(len(rows[0])) if any(row[column] for row in rows)]
    return [[row[column] for column in used] for row in rows]
