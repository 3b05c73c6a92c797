"""Does what a student does with a kit."""

import json
import subprocess
import sys
import zipfile

from support import fitgrade

RIGHT_CENTER = "\ndef center(X):\n    return X - X.mean(axis=0)\n"


def built(assignment):
    fitgrade("build", assignment)
    return assignment / "dist" / f"{assignment.name}.zip"


def unzipped(archive, folder, student=None):
    zipfile.ZipFile(archive).extractall(folder)
    if student:
        check(folder, "start", student)
    return folder


def python(folder, *arguments, expect=0, executable=sys.executable):
    done = subprocess.run(
        [executable, *arguments],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


def check(folder, *arguments, **options):
    return python(folder, "check.py", *arguments, **options)


def checked(folder, *arguments, expect=0):
    """The submission of `check.py --json`, with its tasks by name."""
    (found,) = json.loads(check(folder, *arguments, "--json", expect=expect))["submissions"]
    return {**found, "tasks": {task["task"]: task for task in found["tasks"]}}


def append(file, text):
    file.write_text(file.read_text("utf-8") + text, "utf-8")
