"""Grades one hand-in by itself, as a platform or a test runner asks for."""

import json
import re
import traceback
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.assignment.portable import load_copy
from fitgrade.autograder.assignment.store import write_atomically
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.grading.engine import Grader
from fitgrade.autograder.grading.handins import read_files, unpack
from fitgrade.autograder.grading.record import Result
from fitgrade.autograder.grading.submission import Submission
from fitgrade.autograder.runtime.present import printable
from fitgrade.autograder.runtime.source import Unreadable, read_sources
from fitgrade.autograder.runtime.variant import Stamp, canonical, read_stamp

ASSIGNMENT_FOLDER = "assignment"
UNFINISHED = (
    "Your hand-in has arrived, but the grader could not finish. This is not a grade. "
    "Hand it in again, and tell your instructor if you see this twice."
)

Json = dict[str, Any]


def exported_assignment(package: Path) -> Assignment:
    """The assignment inside an export's `fitgrade` folder."""
    (folder,) = (path for path in (package / ASSIGNMENT_FOLDER).iterdir() if path.is_dir())
    return load_copy(folder)


def grade_alone(
    assignment: Assignment,
    students: Sequence[str],
    hand_in: Path,
    private: Sequence[Path] = (),
    *,
    shared_stamp: bool = False,
) -> Result:
    submission = Submission(tuple(students), hand_in.name, partial(read_files, hand_in))
    with Grader(assignment, private=[hand_in, *private]) as grader:
        grade = partial(grader.grade, submission, shared_stamp=shared_stamp)
        result = grade()
        return grade() if result.stalled else result


def stamp_of(assignment: Assignment, hand_in: Path) -> Stamp | None:
    with suppress(Unreadable):
        sources = read_sources(unpack(read_files(hand_in)), assignment.tasks)
        return next(filter(None, (read_stamp(source.text()) for source in sources)), None)
    return None


def varies(assignment: Assignment) -> bool:
    """Whether students get different variants."""
    plan = assignment.plan
    return bool(plan.pools or plan.datasets or any(v[1:] for v in plan.options.values()))


def presumed_student(assignment: Assignment, hand_in: Path, name: str) -> str:
    """Where nobody says who handed it in, the stamp decides, or else the file's name."""
    if stamp := stamp_of(assignment, hand_in):
        return stamp.student
    student = canonical(name)
    is_issued_name = re.match(rf"$|{re.escape(canonical(assignment.name))}(\b|_)", student)
    if (
        varies(assignment)
        and is_issued_name
        and not (assignment.roster and assignment.roster.find(student))
    ):
        raise UserError(
            f"'{printable(name)}' has no stamp, so its variant is unknown. "
            "Name the file after its student, as in ada.py."
        )
    return student


def staff_notes(result: Result) -> str:
    """What the instructor should know, with the marks that the student may not see."""
    marks = ", ".join(f"{task.task} {task.score:g}" for task in result.marks.tasks)
    summary = f"{', '.join([result.student, *result.group])}: {result.status}"
    if not result.fault:
        summary += f", {result.marks.score:g} of {result.marks.max_score:g} ({marks})"
    return printable("\n".join([summary, *result.notes]))


def cause_of(error: Exception) -> str:
    is_explained = isinstance(error, UserError)
    return printable(str(error) if is_explained else "".join(traceback.format_exception(error)))


def write_results(root: Path, document: Json) -> None:
    file = root / "results" / "results.json"
    file.parent.mkdir(exist_ok=True)
    write_atomically(file, json.dumps(document, ensure_ascii=False).encode())
    file.chmod(0o644)  # another user may collect it
