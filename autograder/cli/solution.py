import argparse
import sys

from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import load
from fitgrade.autograder.assignment.solution import model_solution
from fitgrade.autograder.cli.common import add_folder, student_id


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("--student", metavar="ID", type=student_id, required=True)


def run(arguments: argparse.Namespace) -> None:
    assignment = load(arguments.folder)
    if assignment.roster and not assignment.roster.find(arguments.student):
        print(f"Note: '{arguments.student}' is not on the roster.", file=sys.stderr)
    variant = assignment.variant_of(arguments.student)
    print(model_solution(assignment, variant, Cases(assignment)), end="")
