import argparse
from pathlib import Path

from fitgrade.autograder.assignment.create import create
from fitgrade.autograder.cli.common import add_folder, task_names
from fitgrade.exercises.homeworks import HOMEWORKS, Homework


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    content = parser.add_mutually_exclusive_group()
    content.add_argument("--tasks", metavar="a,b,c|all", type=task_names, help="see `list`")
    content.add_argument(
        "--homework", choices=HOMEWORKS, default="starter", help="a ready one (default: starter)"
    )
    parser.add_argument("--fixed", action="store_true", help="pin each option to its first value")
    parser.add_argument("--roster", metavar="FILE", type=Path, help="the class list")


def run(arguments: argparse.Namespace) -> None:
    folder = arguments.folder
    homework = HOMEWORKS[arguments.homework]
    if arguments.tasks:
        homework = Homework(folder.resolve().name, arguments.tasks)
    assignment = create(folder, homework, fixed=arguments.fixed, roster=arguments.roster)
    tasks = assignment.variant_of("anyone").tasks
    points = sum(map(assignment.points, tasks))
    print(f"Wrote {folder / 'assignment.toml'} (tasks: {len(tasks)}, points: {points:g}).")
    if assignment.data_questions:
        print(
            "Set `policy.due` there: marks of data questions stay hidden from students until then."
        )
    print(f"Next: fitgrade build {folder}")
