"""The sheet on which written answers are marked, out and back."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fitgrade.autograder.errors import UserError, unknown
from fitgrade.autograder.gradebook.book import Gradebook
from fitgrade.autograder.gradebook.records import Standing, WrittenMark, answer_id
from fitgrade.autograder.table import Table, from_text, heading, read_table, write_csv

_HEADER = ["student", "name", "question", "answer", "mark", "out of", "comment", "answer id"]
_HEADINGS = {
    "student": ("student", "studentid"),
    "question": ("question",),
    "mark": ("mark", "marks", "score", "points", "grade"),
    "comment": ("comment", "comments", "feedback"),
    "answer id": ("answerid",),
}
_REQUIRED = ("student", "question", "mark")


@dataclass(frozen=True)
class _Answer:
    students: tuple[str, ...]  # a group is marked once
    name: str
    mark: WrittenMark


@dataclass
class Merged:
    changed: int = 0
    notes: list[str] = field(default_factory=list)


def sheet(standings: Sequence[Standing]) -> str:
    """A row for each answer that counts, question by question, with the marks given so far."""
    answers = list(_answers(standings))
    order = list(dict.fromkeys(answer.mark.question for answer in answers))
    rows: list[Sequence[object]] = [_HEADER]
    for answer in sorted(answers, key=lambda answer: order.index(answer.mark.question)):
        mark = answer.mark
        text = re.sub(r"[\0-\x08\x0b-\x1f]", "", mark.answer) or "(no answer was found)"
        # The 0 of a missing answer stays off the sheet, or it could replace another marker's mark.
        score = "" if mark.score is None or not (mark.answer or mark.score) else f"{mark.score:g}"
        row = [answer.students[0], answer.name, mark.question, text, score, f"{mark.max_score:g}"]
        rows.append([*row, mark.comment, answer_id(mark.answer)])
    return write_csv(rows)


def merge(book: Gradebook, standings: Sequence[Standing], path: Path) -> Merged:
    """Store the sheet's marks, or none if any row is wrong. A blank mark erases nothing."""
    table, merged = read_table(path), Merged()
    finder = _Finder(book, standings)
    given: dict[_Answer, tuple[int, float | None, str]] = {}
    for index, cells in _rows(table):
        try:
            answer = finder.find(cells)
            score = _score(table, cells["mark"], answer.mark.max_score) if answer else None
        except ValueError as error:
            raise table.error(index, str(error)) from None
        if answer is None:
            merged.notes.append(
                f"Row {index + 1} was left out: that answer of {cells['student']} does not count "
                "now. A new sheet has those that do."
            )
            continue
        comment = cells.get("comment", answer.mark.comment)
        first = given.setdefault(answer, (index, score, comment))
        if first[1:] != (score, comment):
            raise table.error(index, f"row {first[0] + 1} marks the same answer differently")
    rows = []
    for answer, (_, score, comment) in given.items():
        old, score = answer.mark, answer.mark.score if score is None else score
        rows += [(s, old.question, answer_id(old.answer), score, comment) for s in answer.students]
        merged.changed += (score, comment) != (old.score, old.comment)
        if old.answer and old.score not in (None, score):
            who = f"{answer.students[0]}, {old.question}"
            merged.notes.append(f"{who}: the mark was {old.score:g}, and is now {score:g}.")
    book.set_written(rows)
    return merged


def _answers(standings: Sequence[Standing]) -> Iterator[_Answer]:
    sharing = defaultdict(list)
    for standing in standings:
        if standing.counted and standing.written:
            sharing[standing.counted.id].append(standing)
    for group in sharing.values():
        students = tuple(each.student for each in group)
        name = " & ".join(each.name for each in group if each.name)
        for marks in zip(*(each.written for each in group), strict=True):
            yield _Answer(students, name, min(marks, key=lambda mark: mark.score is not None))


class _Finder:
    """Finds the answer that a row of the sheet is about."""

    def __init__(self, book: Gradebook, standings: Sequence[Standing]) -> None:
        self._book = book
        self._questions = {heading(q.name): q.name for q in book.assignment.settings.written}
        self._students = {standing.student for standing in standings}
        self._by_student: dict[tuple[str, str], _Answer] = {}
        self._by_id = defaultdict(list)
        for answer in _answers(standings):
            question = answer.mark.question
            self._by_student |= {(student, question): answer for student in answer.students}
            self._by_id[answer_id(answer.mark.answer), question].append(answer)

    def find(self, cells: dict[str, str]) -> _Answer | None:
        """None if the student has since handed in another answer."""
        question = self._questions.get(heading(cells["question"]))
        if question is None:
            raise ValueError(unknown("question", cells["question"], self._questions.values()))
        student, marked = (
            self._book.student_id(cells["student"]),
            cells.get("answer id", "").lower(),
        )
        if student not in self._students:  # a spreadsheet rounds long numbers
            if len(alike := self._by_id[marked, question]) == 1:
                return alike[0]
            raise ValueError(unknown("student", cells["student"], self._students))
        answer = self._by_student.get((student, question))
        return answer if answer and marked in ("", answer_id(answer.mark.answer)) else None


def _rows(table: Table) -> Iterator[tuple[int, dict[str, str]]]:
    """Those with a mark or a comment."""
    header = table.find_header(
        lambda cells: all(set(cells).intersection(_HEADINGS[name]) for name in _REQUIRED)
    )
    if header is None:
        raise UserError(f"{table.path}: it needs the columns student, question and mark")
    cells = [heading(cell) for cell in table.rows[header]]
    found = {key: [name for name in names if name in cells] for key, names in _HEADINGS.items()}
    if twice := [names[0] for names in found.values() if names and cells.count(names[0]) > 1]:
        raise table.error(header, f"two columns are called '{twice[0]}'. Rename one")
    columns = {key: cells.index(names[0]) for key, names in found.items() if names}
    for index, row in table.below(header).items():
        values = {key: "\n".join(from_text(row[c]).splitlines()) for key, c in columns.items()}
        is_about_answer = values["question"] or values.get("answer id")  # unlike a row of totals
        if is_about_answer and (values["mark"] or values.get("comment")):
            yield index, values


def _score(table: Table, cell: str, maximum: float) -> float | None:
    if not cell:
        return None
    points, slash, out_of = cell.partition("/")
    score = table.number(points)
    if score is None or not 0 <= score <= maximum or (slash and table.number(out_of) != maximum):
        raise ValueError(f"the mark '{cell}' is not a number from 0 to {maximum:g}")
    return score
