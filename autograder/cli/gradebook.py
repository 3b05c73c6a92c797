import argparse
import sys
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.cli.books import open_gradebook, update, write_output
from fitgrade.autograder.cli.common import add_folder
from fitgrade.autograder.cli.results import attention, count, print_notes
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.gradebook.export import plain_csv
from fitgrade.autograder.gradebook.pages import page, remarks
from fitgrade.autograder.gradebook.records import Attempt, Standing
from fitgrade.autograder.grading.submission import Origin
from fitgrade.autograder.lms.sheets import Grade, feedback_zip, fill
from fitgrade.autograder.runtime.present import printable

# A slip of the hand must not overwrite the assignment, a download or a hand-in.
_NOT_CSV = {".xlsx", ".toml", ".key", ".sqlite", ".json", ".zip", ".py", ".ipynb"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("--into", metavar="LMS_FILE", type=Path, help="the LMS's own grade file")
    parser.add_argument("--column", metavar="NAME", help="default: the assignment's name or title")
    parser.add_argument("--out", metavar="FILE", type=Path, help="default: standard output")
    parser.add_argument("--feedback", metavar="ZIP", type=Path, help="pages for Canvas or Moodle")


def run(arguments: argparse.Namespace) -> None:
    if arguments.column and not arguments.into:
        raise UserError("--column names a column of the file given with --into.")
    others = {path.resolve() for path in (arguments.into, arguments.out) if path}
    if arguments.feedback and arguments.feedback.resolve() in others:
        raise UserError(f"{arguments.feedback}: --feedback needs a file of its own.")
    if arguments.out and arguments.out.suffix.lower() in _NOT_CSV:
        raise UserError(f"{arguments.out}: the grades are written as CSV, so name it .csv")
    if arguments.feedback and arguments.feedback.suffix.lower() != ".zip":
        raise UserError(f"{arguments.feedback}: the pages are written as a zip, so name it .zip")
    book = open_gradebook(arguments.folder)
    roster = book.assignment.settings.roster
    if (
        roster
        and arguments.out
        and arguments.out.resolve() == (book.assignment.folder / roster).resolve()
    ):
        raise UserError(f"{arguments.out} is the assignment's roster. Give --out another name.")
    standings = update(book)
    assignment, now = book.extended(), datetime.now(timezone.utc)
    notes = attention(assignment, standings)
    if assignment.data_questions and not assignment.settings.policy.is_closed(now):
        notes.append("These scores include data questions. Post them when no one can hand in.")
    if arguments.into:
        grades = [_grade(assignment, s, s.score) for s in standings if s.score is not None]
        names = [assignment.name, assignment.title]
        in_place = bool(arguments.out) and arguments.out.resolve() == arguments.into.resolve()
        filled = fill(arguments.into, grades, names, arguments.column, keep_rows=in_place)
        data, notes = filled.data, notes + filled.notes
        summary = f"Filled in {count(filled.rows_filled, 'grade')} under '{filled.column}'."
        if filled.no_row:
            named = {s.student: s.shown + f" ({s.name})" * bool(s.name) for s in standings}
            unplaced = ", ".join(named[student] for student in filled.no_row)
            notes.append(f"No row in {arguments.into.name} is certain for: {unplaced}")
        if filled.no_grade and not assignment.roster:  # with one, they are listed by cause
            notes.append(f"No grade for: {'; '.join(filled.no_grade)}")
    else:
        data = plain_csv(assignment, standings).encode()
        graded = sum(each.score is not None for each in standings)
        summary = f"{graded} of {count(len(standings), 'student')} have a grade."
    if arguments.feedback:
        write_output(arguments.feedback, _feedback(assignment, standings, now))
    write_output(arguments.out, data)
    print(printable(summary), file=sys.stderr)
    print_notes(notes, stderr=True)


def _grade(assignment: Assignment, standing: Standing, score: float) -> Grade:
    row = assignment.roster and assignment.roster.find(standing.student)
    ids = (row.id, *row.ids) if row else (standing.student,)
    origins = _origins(assignment, standing.attempts)
    comment = "\n".join(remarks(standing))
    stamps = tuple(attempt.stamp.student for attempt in standing.attempts if attempt.stamp)
    return Grade(ids, standing.name, score, standing.max_score, comment, origins, stamps)


def _feedback(assignment: Assignment, standings: Sequence[Standing], now: datetime) -> bytes:
    """A group gets its first member's page, so those with a personal override come last."""
    shown = [each for each in standings if each.status in ("graded", "unreadable")]
    return feedback_zip(
        (origins[-1], html)
        for each in sorted(shown, key=lambda each: bool(each.overrides))
        if (origins := _origins(assignment, each.attempts))
        and (html := page(assignment, each, now))
    )


def _origins(assignment: Assignment, attempts: Sequence[Attempt]) -> list[Origin]:
    """Without those taken from one student and given to another: they lead to the first."""
    roster = assignment.roster
    return [
        attempt.arrival.origin
        for attempt in attempts
        if "lms" in attempt.arrival.origin
        and not any(roster is None or roster.find(each) for each in attempt.settlement.given_to)
    ]
