"""Arguments and terminal output that several commands share."""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fitgrade.autograder.runtime.present import printable


def add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="the assignment's folder")


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", metavar="N", type=_positive, help="default: one for each core")


def add_scheduler(parser: argparse.ArgumentParser) -> None:
    text = "grade on this Dask cluster, which is trusted with the secret"
    parser.add_argument("--scheduler", metavar="ADDRESS", help=text)


def student_id(text: str) -> str:
    written = " ".join(text.split())
    if not 0 < len(written) <= 200 or not written.isprintable():
        raise argparse.ArgumentTypeError("an ID is 1 to 200 printable characters")
    return written


def task_names(text: str) -> list[str]:
    from fitgrade import exercises

    names = list(dict.fromkeys(text.replace(",", " ").split()))
    if not names:
        raise argparse.ArgumentTypeError("name at least one task")
    return exercises.FUNCTIONS if names == ["all"] else names


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Show progress on standard error, and give the function that counts one step."""
    if not sys.stderr.isatty():
        print(f"{label}: {total} to do", file=sys.stderr)
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # No refresh thread, since grading forks.
    with Progress(
        *columns, console=Console(stderr=True), auto_refresh=False, transient=True
    ) as bar:
        step, stride = bar.add_task(label, total=total), max(1, total // 100)

        def advance() -> None:
            bar.update(step, advance=1, refresh=bar.tasks[0].completed % stride == 0)

        yield advance


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, numbers to the right. No cell is cut short, however narrow the terminal."""
    table: list[Sequence[object]] = [headers, *rows]
    numeric = [
        any(isinstance(cell, (int, float)) for cell in column)
        for column in zip(*table, strict=True)
    ]
    texts = [
        [f"{c:g}" if isinstance(c, float) else printable(str(c)) for c in row] for row in table
    ]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    texts.insert(1, ["-" * width for width in widths])
    for row in texts:
        cells = zip(row, widths, numeric, strict=True)
        print("  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in cells).rstrip())


def _positive(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)
