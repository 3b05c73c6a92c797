"""The class list: who the students are, and every ID by which each is known."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from fitgrade.autograder.assignment.columns import Columns, find_columns
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.runtime.variant import canonical
from fitgrade.autograder.table import Table, heading, read_table, words

_STAFF = {"instructor", "ta", "teacher", "teachingassistant", "reader", "grader", "observer"}
# When rows share an ID, the lowest rank keeps it, and a tie leaves it to nobody. The ID that is
# shown has rank 0. Students know their own login and number, but not the LMS's internal ID.
_RANK = {"login": 1, "number": 1, "email": 1, "lms": 2, "mailbox": 3}


@dataclass(frozen=True)
class Student:
    id: str  # canonical, as stored: the login, else the student number, else the email
    name: str
    ids: tuple[str, ...]  # every canonical ID that means this student and no other
    lms_id: str = ""  # Canvas user ID or Moodle participant number; see `Roster.lms`
    group: str = ""
    written: str = field(default="", compare=False)  # `id` with its case and leading zeros


@dataclass(frozen=True)
class Roster:
    students: list[Student]
    lms: str = ""  # whose IDs `Student.lms_id` holds: "canvas", "moodle" or ""

    def find(self, student_id: str) -> Student | None:
        return self._by_id.get(canonical(student_id))

    def find_lms_id(self, lms_id: str) -> Student | None:
        """Look among the LMS's own IDs alone: the same number may be another's student number."""
        return self._by_lms_id.get(canonical(lms_id))

    def named(self, name: str) -> list[Student]:
        """Everyone of that name, whatever the order of its parts, case, accents and spacing."""
        keys = " ".join(sorted(words(name))), heading(name)
        return list(dict.fromkeys(s for key in keys for s in self._by_name.get(key, ())))

    def members(self, group: str) -> list[Student]:
        return self._by_group.get(heading(group), [])

    @cached_property
    def _by_group(self) -> dict[str, list[Student]]:
        index = defaultdict(list)
        for student in self.students:
            if key := heading(student.group):
                index[key].append(student)
        return index

    @cached_property
    def _by_id(self) -> dict[str, Student]:
        return {i: student for student in self.students for i in (student.id, *student.ids)}

    @cached_property
    def _by_lms_id(self) -> dict[str, Student]:
        return {student.lms_id: student for student in self.students if student.lms_id}

    @cached_property
    def _by_name(self) -> dict[str, list[Student]]:
        index = defaultdict(list)
        for student in self.students:
            if parts := words(student.name):
                run_together = ("".join(parts[i:] + parts[:i]) for i in range(min(len(parts), 9)))
                for key in {" ".join(sorted(parts)), *run_together}:
                    index[key].append(student)
        return index


@dataclass(frozen=True)
class _Row:
    index: int
    name: str
    ids: list[tuple[str, str]]  # kind and canonical ID, the best first
    written: str  # the best ID, as the table spells it
    group: str = ""


def read_roster(path: Path) -> Roster:
    """Read an LMS's gradebook or class list, a plain table or a bare list of IDs."""
    table = read_table(path)
    if columns := find_columns(table):
        return Roster(list(students_by_row(table, columns).values()), columns.lms)
    return Roster([student for _, student in _students(table, _bare_rows(table))])


def students_by_row(table: Table, columns: Columns) -> dict[int, Student]:
    if not columns.ids:
        raise table.error(columns.header, "no column is headed Username, Student ID or Email")
    rows = []
    for index, cells in table.below(columns.header).items():
        ids = [(kind, i) for kind, c in columns.ids if (i := _clean(kind, cells[c]))]
        name = " ".join(word for c in columns.names for word in cells[c].split())
        group = "" if columns.group is None else cells[columns.group]
        row = _row(index, name, ids, group)
        if _is_student(row, cells, columns):
            if not ids:
                raise table.error(index, f"{row.name} has no ID. Add one, or delete the row")
            rows.append(row)
    return dict(_students(table, rows))


def _row(index: int, name: str, ids: list[tuple[str, str]], group: str = "") -> _Row:
    written = ids[0][1] if ids else ""
    return _Row(index, name, [(kind, canonical(i)) for kind, i in ids], written, group)


def _clean(kind: str, cell: str) -> str:
    if heading(cell) == "" or cell.casefold() in ("n/a", "#n/a"):
        return ""
    if kind == "lms":  # Moodle has a word before the number
        return re.sub(r"^\D+|\.0$", "", cell).strip()
    cell = cell.lstrip("#'")  # Brightspace's prefix, and a spreadsheet's mark for text
    if number := re.fullmatch(r'="(.*)"|(\d+)\.0', cell):
        cell = number[1] or number[2] or ""
    return cell.strip()


def _is_student(row: _Row, cells: list[str], columns: Columns) -> bool:
    ids = dict(reversed(row.ids))
    if columns.role is not None and heading(cells[columns.role]) in _STAFF:
        return False
    if columns.lms and not ids:  # Points Possible, or the posting policy
        return False
    if heading(row.name) == "pointspossible" or ids.get("login", "").endswith("_previewuser"):
        return False
    if columns.lms == "canvas" and "number" not in ids:
        return sorted(words(row.name)) != ["student", "test"]
    return bool(heading(row.name) or ids)


def _bare_rows(table: Table) -> list[_Row]:
    """IDs one to a line, perhaps under a title, or all on one line."""
    lines = [(i, [c.strip() for c in row if c.strip()]) for i, row in enumerate(table.rows)]
    lines = [(index, cells) for index, cells in lines if cells]
    while len(lines) > 1 and len(lines[0][1]) == 1 and " " in lines[0][1][0]:
        del lines[0]
    for index, cells in lines:
        if (len(cells) > 1 and len(lines) > 1) or any(" " in cell for cell in cells):
            raise table.error(
                index, "expected one ID a line, or a header with Username, Student ID or Email"
            )
    ids = [(index, _clean("login", cell)) for index, cells in lines for cell in cells]
    return [_row(index, "", [("login", i)]) for index, i in ids if i]


def _students(table: Table, rows: list[_Row]) -> Iterable[tuple[int, Student]]:
    if not rows:
        raise UserError(f"{table.path}: it lists no students")
    _check_ids(table, rows)
    claims: dict[str, dict[int, int]] = defaultdict(dict)  # ID -> position in rows -> rank
    for position, row in enumerate(rows):
        for rank, student_id in sorted(_ranked(row), reverse=True):
            claims[student_id][position] = rank
    owner = {}
    for student_id, ranks in claims.items():
        best = min(ranks.values())
        first, *others = (position for position, rank in ranks.items() if rank == best)
        if not others:
            owner[student_id] = first
    for position, row in enumerate(rows):
        ids = dict.fromkeys(i for _, i in _ranked(row) if owner.get(i) == position)
        lms_id = dict(row.ids).get("lms", "")
        yield (
            row.index,
            Student(row.ids[0][1], row.name, tuple(ids), lms_id, row.group, row.written),
        )


def _ranked(row: _Row) -> list[tuple[int, str]]:
    mailboxes = [("mailbox", canonical(i.partition("@")[0])) for _, i in row.ids if "@" in i[1:]]
    return [(0, row.ids[0][1]), *((_RANK[kind], i) for kind, i in row.ids + mailboxes)]


def _check_ids(table: Table, rows: list[_Row]) -> None:
    seen: dict[tuple[str, str], _Row] = {}
    for row in rows:
        for kind, student_id in [("shown", row.ids[0][1]), *row.ids]:
            if re.fullmatch(r"\d[.,]\d+e\+\d+", student_id):
                cause = f"a spreadsheet rounded an ID to {student_id}. Export the list again"
                raise table.error(row.index, cause)
            if (first := seen.setdefault((kind, student_id), row)) is not row:
                cause = (
                    f"the ID {student_id} is also in row {first.index + 1}. List each student once"
                )
                raise table.error(row.index, cause)
