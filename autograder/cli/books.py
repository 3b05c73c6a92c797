"""What the commands that use the gradebook share."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from fitgrade.autograder.assignment.folder import load
from fitgrade.autograder.assignment.store import write_atomically
from fitgrade.autograder.cli.common import progress
from fitgrade.autograder.cli.results import print_changes
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.gradebook.attempts import FILE
from fitgrade.autograder.gradebook.book import Gradebook
from fitgrade.autograder.gradebook.pages import write_pages
from fitgrade.autograder.gradebook.records import Attempt, Standing
from fitgrade.autograder.gradebook.regrade import Batch, changes, grade_pending


def open_gradebook(folder: Path) -> Gradebook:
    assignment = load(folder)
    if not (assignment.folder / FILE).exists():
        raise UserError(f"{folder}: nothing is graded yet. Run `fitgrade grade {folder} PATH`.")
    return Gradebook(assignment)


def update(
    book: Gradebook,
    attempts: Sequence[Attempt] | None = None,
    batch: Batch | None = None,
    *,
    stdout: bool = False,
) -> list[Standing]:
    """Grade `attempts`, by default the stale ones, write the pages, and show whose score moved:
    on standard error, unless `stdout`. Every command that gives out grades starts with this.
    """
    grade_pending(book, attempts, batch, partial(progress, "Grading"))
    standings = write_pages(book)
    with redirect_stdout(sys.stdout if stdout else sys.stderr):
        print_changes(changes(book, standings))
        sys.stdout.flush()
    book.forget_replaced(attempt for each in standings for attempt in each.attempts)
    return standings


def on_cluster(book: Gradebook, scheduler: str, jobs: int | None) -> Batch:
    if not find_spec("distributed"):
        raise UserError("--scheduler needs Dask. Install fitgrade with its `dask` extra.")
    from fitgrade.autograder.grading.cluster import grade_on_cluster

    return partial(grade_on_cluster, scheduler, book.assignment, jobs=jobs)


def write_output(path: Path | None, data: bytes) -> None:
    if path is None:
        sys.stdout.buffer.write(data)
    elif path.is_dir():
        raise UserError(f"{path} is a folder. Name a file.")
    elif path.exists() and not path.is_file():  # such as a pipe
        path.write_bytes(data)
    elif not path.parent.is_dir():
        raise UserError(f"{path}: there is no folder {path.parent}")
    else:
        write_atomically(path.resolve(), data)
