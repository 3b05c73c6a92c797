import argparse

from fitgrade.autograder.cli.books import open_gradebook, update
from fitgrade.autograder.cli.common import add_folder, student_id
from fitgrade.autograder.cli.results import print_standing
from fitgrade.autograder.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("student", metavar="STUDENT", type=student_id)
    parser.add_argument(
        "--variant", choices=["submitter", "stamp"], help="accept the score under that variant"
    )
    parser.add_argument("--to", metavar="ID", type=student_id, help="whose hand-in it really is")
    parser.add_argument("--time", help="when it was handed in, as in '2030-02-01 09:30'")
    parser.add_argument("--discard", action="store_true", help="keep it, but never count it")


def run(arguments: argparse.Namespace) -> None:
    book, student = open_gradebook(arguments.folder), arguments.student
    try:
        time = arguments.time and book.assignment.settings.policy.read_time(arguments.time)
    except ValueError as error:
        raise UserError(f"--time: {error}") from None
    update(book)
    if not (arguments.variant or arguments.to or time or arguments.discard):
        print_standing(book.extended(), book.standing(book.known(student)))
        raise UserError("nothing was changed. Choose with --variant, --to, --time or --discard.")
    book.settle(
        student,
        variant=arguments.variant,
        to=arguments.to,
        submitted=time or None,
        discard=arguments.discard,
    )
    update(book)
    print_standing(book.extended(), book.standing(arguments.to or student))
