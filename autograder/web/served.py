"""An assignment made ready to serve: its cases, its kit and each student's statement."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import SETTINGS_FILE, Assignment
from fitgrade.autograder.assignment.roster import Roster, Student
from fitgrade.autograder.authoring.suites import combinations
from fitgrade.autograder.kit.contents import file_stem, kit_files, write_student_folder, zipped
from fitgrade.autograder.kit.pieces import pieces
from fitgrade.autograder.runtime.student.start import STAMP
from fitgrade.autograder.runtime.variant import digest

_OWN_ID = re.compile(r"lti-[0-9a-f]{16}")


def own_id(issuer: str, client_id: str, sub: str) -> str:
    """The ID of a student who has no row on a roster."""
    return f"lti-{digest(issuer, client_id, sub)[:16]}"


class _LaunchRoster(Roster):
    """The LMS vouches for whoever it launches, so each of them counts as listed. A file is then
    always graded as its uploader's variant, and one with another's stamp is held at once.
    """

    def find(self, student_id: str) -> Student | None:
        if _OWN_ID.fullmatch(student_id):
            return Student(student_id, "", (student_id,))
        return super().find(student_id)


class Served:
    def __init__(self, assignment: Assignment) -> None:
        self._settings_file = assignment.folder / SETTINGS_FILE
        self._settings_text = self._settings_file.read_bytes()
        self.cases = Cases(assignment)
        for name, task in assignment.functions.items():  # once, for all grading processes
            for options in combinations({o: assignment.plan.options[o] for o in task.options}):
                self.cases.hidden(name, options)
                self.cases.public(name, options)
        self._kit = kit_files(assignment, self.cases)
        self.stem = file_stem(assignment)
        self._pieces = pieces(assignment, self.stem)
        listed = assignment.roster.students if assignment.roster else []
        self.assignment = replace(assignment, roster=_LaunchRoster(listed))

    def was_edited(self) -> bool:
        file = self._settings_file
        return not file.is_file() or file.read_bytes() != self._settings_text

    def handout(self, student: str) -> str:
        variant = self.assignment.variant_of(student)
        return "".join(p.handout for p in self._pieces if p.suits(variant)).replace(STAMP, "")

    def download(self, student: str) -> bytes:
        """The student's ready folder, as a zip."""
        with tempfile.TemporaryDirectory(prefix="fitgrade-") as name:
            folder = Path(name)
            write_student_folder(self._kit, folder, student)
            paths = sorted(path for path in folder.rglob("*") if path.is_file())
            return zipped(
                {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
            )
