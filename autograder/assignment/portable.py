"""Copies an assignment for another machine: only what grading opens, and no grades."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import structs

from fitgrade.autograder.assignment.folder import SETTINGS_FILE, Assignment, load
from fitgrade.autograder.assignment.roster import Roster
from fitgrade.autograder.assignment.store import Stored, read_stored

CLASS_FILE = "fitgrade-class.json"
_ROSTER_SETTING = re.compile(r"""^[ \t]*["']?roster["']?[ \t]*=.*""", re.MULTILINE)


class StoredClass(Stored):
    """The roster and the extensions, without the files that hold them, which may hold grades."""

    roster: Roster | None
    extensions: dict[str, datetime]


def assignment_files(assignment: Assignment, opened: set[Path]) -> dict[str, bytes]:
    """Those of the `opened` files that are the assignment's, by their paths in its folder."""
    folder, roster = assignment.folder, assignment.settings.roster
    python = Path(sys.prefix).resolve()
    taken = [
        path
        for path in opened
        if path.is_relative_to(folder)
        and path.is_file()
        and not is_cache(path.relative_to(folder))
        and not (python.is_relative_to(folder) and path.is_relative_to(python))
        and not (roster and path.samefile(folder / roster))
    ]
    files = {p.relative_to(folder).as_posix(): p.read_bytes() for p in taken}
    settings = files[SETTINGS_FILE].decode("utf-8-sig")
    files[SETTINGS_FILE] = _ROSTER_SETTING.sub(
        f"# The roster is in {CLASS_FILE}.", settings
    ).encode()
    extensions = assignment.settings.policy.extensions
    files[CLASS_FILE] = msgspec.json.encode(StoredClass(assignment.roster, extensions))
    return files


def is_cache(path: Path) -> bool:
    return any(part == "__pycache__" or part.startswith(".") for part in path.parts)


@contextmanager
def files_opened() -> Iterator[set[Path]]:
    opened: set[Path] = set()
    listening = True

    def hear(event: str, arguments: tuple[object, ...]) -> None:
        if listening and event == "open" and isinstance(arguments[0], (str, Path)):
            opened.add(Path(os.path.abspath(arguments[0])))  # noqa: PTH100 (a link keeps its name)

    sys.addaudithook(hear)
    try:
        yield opened
    finally:
        listening = False  # a hook cannot be removed


def load_copy(folder: Path) -> Assignment:
    """Open a folder that holds `assignment_files`."""
    assignment, stored = load(folder), read_stored(folder / CLASS_FILE, StoredClass)
    assert stored is not None
    policy = structs.replace(assignment.settings.policy, extensions=stored.extensions)
    return with_settings(replace(assignment, roster=stored.roster), policy=policy)


def with_settings(assignment: Assignment, **changes: object) -> Assignment:
    return replace(assignment, settings=structs.replace(assignment.settings, **changes))
