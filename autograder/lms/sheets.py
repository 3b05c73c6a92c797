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
_TITLE_PARTS = re.compile(r":| [-–—] ")
_OUR_COMMENT = "Autograder: "  # what stands before this in a comment is the instructor's


@dataclass(frozen=True)
class Grade:
    ids: tuple[str, ...]  # the ID that is shown, then all others that we know
    name: str
    score: float
    max_score: float
    comment: str = ""
    origins: Sequence[Origin] = ()  # of the student's submissions, those of their group included
    stamped_for: tuple[str, ...] = ()  # the IDs in their files' stamps


@dataclass
class Filled:
    """Students are listed by the first of `Grade.ids`."""

    lms: str
    column: str  # the heading of the column that was filled
    suffix: str  # for the new file: a workbook comes back as CSV, which is what an LMS takes
    data: bytes = b""
    filled: list[str] = field(default_factory=list)
    no_row: list[str] = field(default_factory=list)
    rows_filled: int = 0  # a group's grade fills several
    no_grade: list[str] = field(default_factory=list)  # the names on rows that no grade leads to
    notes: list[str] = field(default_factory=list)


def fill(
    path: Path,
    grades: Sequence[Grade],
    names: Sequence[str],
    column: str | None = None,
    *,
    keep_rows: bool = False,
) -> Filled:
    """Put the grades, scaled to its maximum, in the column named `column` or one of `names`.

    Every other cell stays as it is, so a student without a grade keeps what the file has.
    Canvas takes a blank for an order to erase, so unless `keep_rows`, such a row is left out.
    """
    table = read_table(path)
    columns = find_columns(table)
    modules = (canvas, moodle, blackboard, brightspace)
    layout = columns and next(filter(None, (m.layout(table, columns) for m in modules)), None)
    if not columns or not layout:
        raise UserError(
            f"{path}: this is not a Canvas gradebook, a Moodle grading worksheet, a Blackboard "
            "Grade Center download or a Brightspace grade export. Leave out --into for plain CSV"
        )
    rows = {student: index for index, student in students_by_row(table, columns).items()}
    claims = _claims(grades, Roster(list(rows), columns.lms))
    by_row = {rows[student]: claimants[0] for student, claimants in claims.items()}
    target = _choose_column(table, columns.header, layout, by_row, names, column)
    suffix = ".csv" if table.workbook else path.suffix
    result = Filled(layout.lms, table.rows[columns.header][target.index], suffix)
    result.notes += layout.notes
    if not target.maximum:
        result.notes.append(f"'{target.title}' states no maximum, so the scores are not scaled.")
    result.no_grade = [student.name or student.id for student in rows if student not in claims]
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
            result.rows_filled += 1
            filled += [each.ids[0] for each in (grade, *others)]
    result.filled = list(dict.fromkeys(filled))
    blank = {index for index in rows.values() if not table.rows[index][target.index].strip()}
    if layout.lms != "canvas":
        blank.clear()
    elif blank:
        fate = "Delete their rows before you upload" if keep_rows else "Their rows are left out"
        result.notes.append(
            f"Students with a blank grade: {len(blank)}. {fate}, since in Canvas a blank erases "
            "a grade that was entered after the export."
        )
    result.data = table.write(_importable(table, columns.header, set() if keep_rows else blank))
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
    by_row: dict[int, Grade],
    names: Sequence[str],
    column: str | None,
) -> GradeColumn:
    if layout.lms == "moodle":  # a worksheet belongs to one assignment
        return layout.columns[0]
    wanted = [name for name in dict.fromkeys([column] if column else names) if name]
    cells = {each: table.rows[header][each.index].strip() for each in layout.columns}
    found: list[GradeColumn] = []
    for spell in (str.casefold, words, heading):
        keys = [key for name in wanted if (key := spell(name))]
        found = found or [c for c in cells if spell(c.title) in keys or spell(cells[c]) in keys]
    if not found:  # "HW1: Ridge" is only likely, so it must have no grades to lose
        likely = {_short(name) for name in wanted} - {""}
        found = [c for c in cells if likely.intersection(map(_short, _TITLE_PARTS.split(c.title)))]
        replaces = any(
            table.number(table.rows[row][c.index]) not in (None, 0, _scaled(grade, c, layout))
            for c in found
            for row, grade in by_row.items()
        )
        found = found if column or not replaces else []
    if len(found) == 1:
        return found[0]
    cause = "several columns are" if found else "no column of points is"
    choices = ", ".join(f"'{cells[c] if found else c.title}'" for c in found or cells)
    advice = f"Choose one with --column: {choices}" if cells else "Create it and export again"
    raise UserError(f"{table.path}: {cause} called {' or '.join(map(repr, wanted))}. {advice}")


def _short(title: str) -> str:
    """`Homework #01` and `HW 1` are both `hw1`."""
    text = re.sub(r"(?<!\d)0+(?=\d)", "", heading(title))
    return re.sub(r"^(?:problemset|pset)", "ps", text.replace("homework", "hw"))


def _claims(grades: Sequence[Grade], sheet: Roster) -> dict[Student, list[Grade]]:
    """The grades that lead to each row. A student's own grade comes before their group's."""
    people = [(grade, _person(grade, sheet.lms)) for grade in grades]
    stamps = {person: grade.stamped_for for grade, person in people}
    found = match(stamps, sheet, stamps.__getitem__)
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


def _importable(table: Table, header: int, left_out: set[int]) -> list[list[str]]:
    """Without the titles, empty rows and empty columns that an LMS would stumble over."""
    rows = [table.rows[index] for index in (header, *table.below(header)) if index not in left_out]
    used = [column for column in range(len(rows[0])) if any(row[column] for row in rows)]
    return [[row[column] for column in used] for row in rows]
