import argparse
import re
import shlex
import shutil
import sys
from pathlib import Path

from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.create import create
from fitgrade.autograder.assignment.folder import SETTINGS_FILE, Assignment, load
from fitgrade.autograder.cli import simulation
from fitgrade.autograder.cli.books import write_output
from fitgrade.autograder.cli.grade import grade_paths
from fitgrade.autograder.cli.report import write_report
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.gradebook.book import Gradebook
from fitgrade.autograder.gradebook.export import plain_csv
from fitgrade.autograder.kit.contents import kit_files, zipped
from fitgrade.exercises.homeworks import HOMEWORKS

_MARKER = ".fitgrade-demo"
_OWN_FILES = (
    *("assignment.toml", "secret.key", "roster.csv", "cases.json", "issued.json", "kit.zip"),
    *("gradebook.sqlite", "gradebook.sqlite-*", "grades.csv", "report.html"),
    *("hand-ins/sim[0-9][0-9].*", "feedback/sim[0-9][0-9].html"),
)

_CLOSING = """
{graded} of {size} simulated students have a grade. The report says what the others need.

In {folder}:
  report.html  the class report: open this first
  feedback/    a page for each student
  grades.csv   the gradebook
  hand-ins/    what the class handed in
  kit.zip      what the class was given: unzip it, and run `python check.py start sim40`

Try next:
  {fitgrade} settle {path} {held} --variant submitter
  {fitgrade} report {path}
  {fitgrade} new hw1"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        metavar="DIR",
        type=Path,
        nargs="?",
        default=Path("fitgrade-demo"),
        help="a new folder, or an earlier demo to start afresh (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    folder = arguments.folder
    _claim(folder)
    print("Setting the starter homework, and building its kit.", flush=True)
    assignment = _set_homework(folder)
    kit = kit_files(assignment, Cases(assignment))
    write_output(folder / "kit.zip", zipped(kit))

    print("Simulating a class, and grading it.", flush=True)
    hand_ins = simulation.write_hand_ins(assignment, kit, folder / "hand-ins")
    # Only the files just written are trusted, and the gradebook is new, so it holds no others.
    standings = list(grade_paths(assignment, hand_ins, trusted=True).standings.values())
    write_output(folder / "grades.csv", plain_csv(assignment, standings).encode())
    write_report(Gradebook(assignment), folder / "report.html")
    closing = _CLOSING.format(
        graded=sum(each.score is not None for each in standings),
        size=len(standings),
        folder=folder,
        fitgrade=_program(),
        path=_typed(str(folder)),
        held=next(iter(simulation.WRONG_FILE)),
    )
    print(closing)


def _claim(folder: Path) -> None:
    """Take a new or empty folder, or clear an earlier demo of the files that it wrote."""
    if (folder / _MARKER).is_file():
        pages = folder.glob("feedback/*.html")
        if any(page.stem not in simulation.STUDENTS for page in pages):
            raise UserError(f"{folder} holds grades that the demo did not make. Name a new folder.")
        for path in [path for pattern in _OWN_FILES for path in folder.glob(pattern)]:
            path.unlink()
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} exists, and the demo did not make it. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).write_text("`fitgrade demo` made this folder, and starts it afresh.\n")


def _set_homework(folder: Path) -> Assignment:
    roster, settings, starter = folder / "roster.csv", folder / SETTINGS_FILE, HOMEWORKS["starter"]
    roster.write_text(simulation.ROSTER)
    create(folder, starter._replace(title=f"{starter.title} (simulated class)"), roster=roster)
    lines = f'salt = "{simulation.SALT}"\n\nlimits.call_seconds = 0.5  # ends the endless loop soon'
    text = re.sub(r"(?m)^salt = .*", lines, settings.read_text(encoding="utf-8"))
    settings.write_text(text, encoding="utf-8")
    return load(folder)


def _program() -> str:
    """After `make demo`, the command is in a virtual environment that is not on the PATH."""
    by_path = Path(sys.argv[0]).stem == "fitgrade" and not shutil.which("fitgrade")
    return _typed(sys.argv[0]) if by_path else "fitgrade"


def _typed(path: str) -> str:
    text = f"./{path}" if path.startswith("-") else path
    return f'"{text}"' if sys.platform == "win32" else shlex.quote(text)
