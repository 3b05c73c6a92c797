import argparse
from datetime import datetime, timezone
from pathlib import Path

from fitgrade.autograder.assignment.folder import load
from fitgrade.autograder.cli.books import update, write_output
from fitgrade.autograder.cli.common import add_folder
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.gradebook.book import Gradebook
from fitgrade.autograder.gradebook.report import report_page

FILE = "report.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("--out", metavar="FILE", type=Path, help=f"default: DIR/{FILE}")


def run(arguments: argparse.Namespace) -> None:
    out = arguments.out or arguments.folder / FILE
    if out.is_dir() or (out.is_file() and out.suffix.lower() not in (".html", ".htm")):
        raise UserError(f"{out} exists, and is not a web page. Give --out a name ending in .html")
    book = Gradebook(load(arguments.folder))
    update(book)
    write_report(book, out)
    print(f"Wrote {out}")


def write_report(book: Gradebook, out: Path) -> None:
    write_output(out, report_page(book, datetime.now(timezone.utc)).encode())
