"""Writes a new assignment's folder."""

import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path

from fitgrade import exercises, templates
from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import SECRET_FILE, SETTINGS_FILE, Assignment, load
from fitgrade.autograder.assignment.own_tasks import load_own_tasks, unknown_task
from fitgrade.autograder.assignment.roster import read_roster
from fitgrade.autograder.assignment.settings import FORMAT
from fitgrade.autograder.authoring import Task
from fitgrade.autograder.errors import UserError
from fitgrade.exercises.homeworks import Homework


def create(
    folder: Path, homework: Homework, *, fixed: bool = False, roster: Path | None = None
) -> Assignment:
    """With `fixed`, every option is pinned to its first value."""
    for file in (folder / SETTINGS_FILE, folder / SECRET_FILE):
        if file.exists():
            raise UserError(f"{file} exists already. Edit it, or choose another folder.")
    options = _options(folder, [*homework.tasks, *(t for p in homework.pools for t in p.tasks)])
    if roster:
        read_roster(roster)  # so that a bad one leaves nothing behind
    folder.mkdir(parents=True, exist_ok=True)
    if roster and roster.resolve().parent != folder.resolve():
        roster = Path(shutil.copyfile(roster, folder / f"roster{roster.suffix.lower()}"))
    text = templates.render(
        "assignment.toml.j2",
        format=FORMAT,
        homework=homework,
        salt=secrets.token_hex(8),
        roster=roster and roster.name,
        options={name: values[:1] if fixed else values for name, values in options.items()},
    )
    (folder / SECRET_FILE).touch(mode=0o600)
    (folder / SECRET_FILE).write_text(secrets.token_hex(32) + "\n")
    (folder / SETTINGS_FILE).write_text(text, encoding="utf-8")
    assignment = load(folder)
    Cases(assignment)  # freezes what Hypothesis draws
    return assignment


def _options(folder: Path, names: Sequence[str]) -> dict[str, list[object]]:
    own = load_own_tasks(folder.resolve())
    options = {}
    for name in names:
        if name not in own and name not in exercises.NAMES:
            raise UserError(f"--tasks: {unknown_task(name, [*own, *exercises.NAMES], folder)}")
        if isinstance(task := own.get(name) or exercises.load(name), Task):
            options.update({key: option.values for key, option in task.options.items()})
    return options
