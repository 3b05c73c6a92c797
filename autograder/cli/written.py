import argparse
from pathlib import Path

from fitgrade.autograder.cli.books import open_gradebook, update, write_output
from fitgrade.autograder.cli.common import add_folder
from fitgrade.autograder.cli.results import count, print_notes
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.gradebook.written import merge, sheet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--out", metavar="FILE", type=Path, help="default: standard output")
    either.add_argument(
        "--marks", metavar="FILE", type=Path, help="the sheet, with marks filled in"
    )


def run(arguments: argparse.Namespace) -> None:
    book, out = open_gradebook(arguments.folder), arguments.out
    if not book.assignment.settings.written:
        raise UserError(f"{arguments.folder}: assignment.toml has no [[written]] question.")
    if out and out.is_file():
        raise UserError(f"{out} exists already, and may hold marks. Choose another name.")
    standings = update(book)
    if not arguments.marks:  # Excel needs the byte-order mark to read accents
        write_output(out, sheet(standings).encode("utf-8-sig" if out else "utf-8"))
        return
    merged = merge(book, standings, arguments.marks)
    left = sum(each.status == "unmarked" for each in update(book))
    print(f"Stored {count(merged.changed, 'new mark')}. Still to mark: {count(left, 'student')}.")
    print_notes(merged.notes)
