"""What a result depends on. While none of it changes, the result is not made again."""

import ast
import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.assignment.own_tasks import task_files
from fitgrade.autograder.grading.build import build, digest_files
from fitgrade.autograder.runtime.variant import Stamp, digest

_NOT_FOR_GRADING = ("title", "roster", "policy", "feedback")


class Basis:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        settings = msgspec.to_builtins(assignment.settings)
        settings |= dict.fromkeys(_NOT_FOR_GRADING)
        settings["written"] = [question.name for question in assignment.settings.written]
        code = task_files(assignment.folder)
        own_tasks = digest_files([*code, *_data_files(code, assignment.folder)])
        self._common = digest(build(), assignment.secret, settings, own_tasks)

    def of(self, students: Sequence[str], stamp: Stamp | None, shared_stamp: bool) -> str:
        """An attempt's files never change, so they need no place here."""
        roster = self._assignment.roster
        people = [
            (student, self._assignment.codes(student), roster and bool(roster.find(student)))
            for student in [*students, *([stamp.student] if stamp else [])]
        ]
        return digest(self._common, people, shared_stamp)


def _data_files(code: Sequence[Path], folder: Path) -> list[Path]:
    """The files that the instructor's tasks name, as in `HERE / "data" / "houses.csv"`."""
    nodes = (node for path in code for node in ast.walk(ast.parse(path.read_bytes())))
    texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    places = {folder, *(path.parent for path in code)}
    # Unlike Path's methods, these two accept any text.
    places |= {place / t for place in places for t in texts if os.path.isdir(place / t)}  # noqa: PTH112
    return sorted({place / t for place in places for t in texts if os.path.isfile(place / t)})  # noqa: PTH113
