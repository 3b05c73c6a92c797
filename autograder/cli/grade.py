import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import msgspec

from fitgrade.autograder.assignment.folder import Assignment, load
from fitgrade.autograder.cli.common import add_folder, add_jobs, progress, student_id
from fitgrade.autograder.cli.results import print_results
from fitgrade.autograder.grading.batch import grade_class
from fitgrade.autograder.grading.record import FORMAT, Result
from fitgrade.autograder.lms.downloads import find_submissions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("paths", metavar="PATH", type=Path, nargs="+")
    parser.add_argument("--student", metavar="ID", type=student_id, help="whose hand-in it is")
    add_jobs(parser)
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def run(arguments: argparse.Namespace) -> None:
    assignment = load(arguments.folder)
    results = grade_paths(assignment, arguments.paths, arguments.student, arguments.jobs)
    if arguments.json:
        entries = [entry for result in results for entry in result.as_json(assignment)]
        document = msgspec.json.encode({"format": FORMAT, "submissions": entries})
        sys.stdout.buffer.write(document + b"\n")
    else:
        print_results(results)


def grade_paths(
    assignment: Assignment,
    paths: Sequence[Path],
    student: str | None = None,
    jobs: int | None = None,
    *,
    trusted: bool = False,
) -> list[Result]:
    submissions = find_submissions(paths, assignment.roster, student)
    results = {}
    with progress("Grading", len(submissions)) as advance:
        for position, result in grade_class(assignment, submissions, jobs, paths, trusted=trusted):
            if position not in results:
                advance()
            results[position] = result
    return [results[position] for position in sorted(results)]
