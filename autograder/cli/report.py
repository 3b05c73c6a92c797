import argparse
from datetime import datetime, timezone
from pathlib import Path

from fitgrade.autograder.cli.books import open_gradebook, update, write_output
from fitgrade.autograder.cli.common import add_folder
from fitgrade.autograder.gradebook.book import Gradebook
from fitgrade.autograder.gradebook.report import report_page

FILE = "report.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("--out", metavar="FILE", type=Path, help=f"default: DIR/{FILE}")


def run(arguments: argparse.Namespace) -> None:
    book, out = open_gradebook(arguments.folder), arguments.out or arguments.folder / FILE
    update(book)
    write_report(book, out)
    print(f"Wrote {out}")


def write_report(book: Gradebook, out: Path) -> None:
    write_output(out, report_page(book, datetime.now(timezone.utc)).encode())
