import argparse
import tempfile
from pathlib import Path

from fitgrade import exercises
from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.create import create
from fitgrade.autograder.assignment.folder import Assignment, load
from fitgrade.autograder.cli.common import add_jobs, print_table, progress, task_names
from fitgrade.autograder.errors import UserError, unknown
from fitgrade.autograder.grading import verify
from fitgrade.autograder.grading.verify import Finding
from fitgrade.exercises.homeworks import Homework

_COLUMNS = {
    "valid": "valid pass",
    "empty": "empty get 0",
    "mistake": "mistakes named",
    "property": "properties hold",
    "mutant": "mutants caught",
    "dataset": "datasets",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", metavar="DIR", type=Path, nargs="?", help="default: the whole catalogue"
    )
    parser.add_argument("--tasks", metavar="a,b,c", type=task_names, help="only these")
    add_jobs(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.folder:
        return _verify(load(arguments.folder), arguments.tasks, arguments.jobs)
    with tempfile.TemporaryDirectory() as folder:
        homework = Homework("catalogue", arguments.tasks or list(exercises.NAMES))
        return _verify(create(Path(folder), homework), None, arguments.jobs)


def _verify(assignment: Assignment, only: list[str] | None, jobs: int | None) -> int:
    tasks = only or list(assignment.tasks)
    for name in set(tasks) - set(assignment.tasks):
        raise UserError(f"--tasks: {unknown('task', name, assignment.tasks)}")
    cases = Cases(assignment)
    versions = [version for version in verify.versions(assignment) if version[0] in tasks]
    findings = [f for f in verify.check_datasets(assignment, cases) if f.task in tasks]
    with progress("Verifying", 2 * len(versions)) as advance:
        for check in (verify.check_probes, verify.check_mutants):
            for found in check(assignment, cases, versions, jobs):
                findings += found
                advance()

    survivors = [f for f in findings if f.problem and f.kind == "mutant"]
    problems = [f for f in findings if f.problem and f.kind != "mutant"]
    if survivors:
        print(
            "These changes to the model solution pass. Each should leave its results as they are."
        )
    for survivor in {(f.task, f.problem): f for f in survivors}.values():
        print(f"\n{survivor}")
    kinds = [kind for kind in _COLUMNS if any(f.kind == kind for f in findings)]
    rows = [[task, *(_tally(findings, kind, task) for kind in kinds)] for task in tasks]
    rows.append(["all", *(_tally(findings, kind) for kind in kinds)])
    print()
    print_table(["task", *(_COLUMNS[kind] for kind in kinds)], rows)
    print("".join(f"\nFAILED {problem}" for problem in problems) or "\nThe checks are sound.")
    return 1 if problems else 0


def _tally(findings: list[Finding], kind: str, task: str | None = None) -> str:
    own = [f for f in findings if f.kind == kind and task in (f.task, None)]
    return f"{sum(not f.problem for f in own)}/{len(own)}" if own else ""
