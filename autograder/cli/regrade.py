import argparse
from functools import partial

from fitgrade.autograder.cli.books import on_cluster, open_gradebook, update
from fitgrade.autograder.cli.common import add_folder, add_jobs, add_scheduler
from fitgrade.autograder.cli.results import attention, count, print_notes
from fitgrade.autograder.gradebook.regrade import Batch
from fitgrade.autograder.grading.batch import grade_class


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("--all", action="store_true", help="also those for which nothing changed")
    add_jobs(parser)
    add_scheduler(parser)


def run(arguments: argparse.Namespace) -> None:
    book = open_gradebook(arguments.folder)
    work = book.attempts() if arguments.all else book.pending()
    if arguments.scheduler is None:
        batch: Batch = partial(grade_class, book.assignment, jobs=arguments.jobs)
    else:
        batch = on_cluster(book, arguments.scheduler, arguments.jobs)
    standings = update(book, work, batch, stdout=True)
    print(f"Graded {count(len(work), 'attempt')} again." if work else "Every result is current.")
    print_notes(attention(book.extended(), standings))
