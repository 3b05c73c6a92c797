"""Drives the fitgrade command, as a user does."""

import json
import subprocess
import sys
import time

from fitgrade.autograder.assignment.folder import load
from fitgrade.autograder.runtime.variant import Stamp

COMMAND = [sys.executable, "-m", "fitgrade.autograder.cli"]


def fitgrade(*arguments, expect=0, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == expect, done.stdout + done.stderr
    return done


def new(folder, *arguments, settings=""):
    """An assignment, with extra lines such as `limits.call_seconds = 1` at the top of its file."""
    fitgrade("new", folder, *arguments)
    file = folder / "assignment.toml"
    file.write_text(f"{settings}\n{file.read_text()}")
    return folder


def edit(folder, old, new):
    file = folder / "assignment.toml"
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def solution(folder, student="ada"):
    return fitgrade("solution", folder, "--student", student).stdout


def stamped(folder, student):
    """The model solution, with the stamp that the student's own files carry."""
    return f"# {Stamp(student, load(folder).codes(student)[0])}\n{solution(folder, student)}"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def write_class(folder, sources):
    """A plain folder of hand-ins, from {student: source}."""
    folder.mkdir(parents=True, exist_ok=True)
    for student, source in sources.items():
        (folder / f"{student}.py").write_text(source, encoding="utf-8")
    return folder


def grade(folder, *arguments):
    """Each submission of `grade --json` by student, with its tasks by name."""
    submissions = json.loads(fitgrade("grade", folder, *arguments, "--json").stdout)["submissions"]
    return {s["student"]: {**s, "tasks": {t["task"]: t for t in s["tasks"]}} for s in submissions}
