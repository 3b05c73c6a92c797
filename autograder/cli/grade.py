"""The heavy imports wait until the sandbox has been started, since it warms up meanwhile."""

import argparse
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fitgrade.autograder.assignment.settings import SETTINGS_FILE, read_settings
from fitgrade.autograder.cli.common import add_folder, add_jobs, add_scheduler, student_id
from fitgrade.autograder.sandbox import Sandbox

if TYPE_CHECKING:
    from fitgrade.autograder.assignment.folder import Assignment
    from fitgrade.autograder.cli.results import Graded


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("paths", metavar="PATH", type=Path, nargs="+")
    parser.add_argument("--student", metavar="ID", type=student_id, help="whose hand-in it is")
    add_jobs(parser)
    add_scheduler(parser)
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def run(arguments: argparse.Namespace) -> None:
    folder, paths, student = arguments.folder, arguments.paths, arguments.student
    jobs, scheduler = arguments.jobs, arguments.scheduler
    early = _early_sandbox(folder, paths, student) if scheduler is None else None
    with early or nullcontext() as sandbox:
        from fitgrade.autograder.assignment.folder import load
        from fitgrade.autograder.cli.results import print_json, print_results

        graded = grade_paths(
            load(folder), paths, student, jobs, sandbox=sandbox, scheduler=scheduler
        )
    (print_json if arguments.json else print_results)(graded)


def grade_paths(
    assignment: "Assignment",
    paths: Sequence[Path],
    student: str | None = None,
    jobs: int | None = None,
    *,
    trusted: bool = False,
    sandbox: Sandbox | None = None,
    scheduler: str | None = None,
) -> "Graded":
    """Store the hand-ins, grade all that needs it, and write the feedback pages."""
    from fitgrade.autograder.cli.books import on_cluster, update
    from fitgrade.autograder.cli.results import Graded
    from fitgrade.autograder.gradebook.book import Gradebook
    from fitgrade.autograder.grading.batch import grade_class
    from fitgrade.autograder.lms.downloads import find_submissions

    submissions = find_submissions(paths, assignment.roster, student, assignment.name)
    book = Gradebook(assignment)
    ids = dict.fromkeys(book.add_all(submissions))
    work = [attempt for attempt in book.pending() if attempt.stale or attempt.id in ids]
    batch = partial(
        grade_class, assignment, jobs=jobs, private=paths, trusted=trusted, sandbox=sandbox
    )
    remote = None if scheduler is None else on_cluster(book, scheduler, jobs)
    standings = update(book, work, remote or batch)
    found = {attempt.id: attempt for each in standings for attempt in each.attempts}
    # One that was discarded may belong to no standing.
    attempts = [attempt for each in ids if (attempt := found.get(each) or book.attempt(each))]
    return Graded(book.extended(), attempts, {each.student: each for each in standings})


def _early_sandbox(folder: Path, paths: Sequence[Path], student: str | None) -> Sandbox | None:
    """For what looks like one hand-in. A class has a sandbox on each core, or needs none."""
    is_code = len(paths) == 1 and paths[0].suffix.lower() in (".py", ".ipynb")
    if not (student or is_code) or not all(path.exists() for path in paths):
        return None
    settings = read_settings(folder / SETTINGS_FILE)
    return Sandbox(settings.worker_limits, settings.packages, [folder, *paths])
