import argparse

from fitgrade.autograder.cli.books import open_gradebook, update
from fitgrade.autograder.cli.common import add_folder, student_id
from fitgrade.autograder.cli.results import print_standing
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.runtime.present import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("student", metavar="STUDENT", type=student_id)
    parser.add_argument("score", metavar="SCORE", type=number, nargs="?")
    parser.add_argument("--reason", metavar="TEXT", default="", help="the student reads it")
    parser.add_argument("--task", metavar="NAME", default="", help="default: the final score")
    parser.add_argument("--remove", action="store_true", help="remove the override")


def run(arguments: argparse.Namespace) -> None:
    student, task = arguments.student, arguments.task
    if arguments.remove == (arguments.score is not None):
        raise UserError("give either a SCORE with --reason TEXT, or --remove")
    book = open_gradebook(arguments.folder)
    if arguments.remove:
        book.remove_override(student, task)
    else:
        book.set_override(student, arguments.score, printable(arguments.reason), task)
    update(book)
    standing = book.standing(student)
    print_standing(book.extended(), standing)
    group = standing.counted.students if standing.counted else ()
    if others := [member for member in group if member != standing.student]:
        print(printable(f"This changes nothing for the rest of the group: {', '.join(others)}"))


def number(text: str) -> float:
    return float(text.replace(",", "."))
