import argparse
import inspect
import re

from fitgrade import exercises
from fitgrade.autograder.authoring import Task
from fitgrade.autograder.cli.common import print_table
from fitgrade.autograder.errors import UserError, unknown
from fitgrade.exercises.homeworks import HOMEWORKS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", metavar="TASK", nargs="?")


def run(arguments: argparse.Namespace) -> None:
    if arguments.task:
        return _show(arguments.task)
    rows = []
    for name, section in exercises.NAMES.items():
        task = exercises.load(name)
        options = ", ".join(task.options) if isinstance(task, Task) else ""
        summary = re.split(r"(?<=[.?])\s", inspect.getdoc(task.function) or "")[0]
        rows.append([section, name, task.points, options, " ".join(summary.split())])
    print_table(["section", "task", "points", "options", "summary"], rows)
    print("\nReady homeworks, for `fitgrade new DIR --homework NAME`:")
    for name, homework in HOMEWORKS.items():
        print(f"  {name:<11} {homework.title}")
    return None


def _show(name: str) -> None:
    from fitgrade.autograder.authoring.statement import statement

    if name not in exercises.NAMES:
        raise UserError(unknown("task", name, exercises.NAMES))
    task = exercises.load(name)
    if not isinstance(task, Task):
        print(f"{name}: {task.points:g} points\n\n{statement(task, {}).text()}")
        return
    first = {key: option.values[0] for key, option in task.options.items()}
    print(f"{name}({', '.join(task.parameters)}): {task.points:g} points\n")
    print(statement(task, first).text())
    for key, option in task.options.items():
        print(f"\nOption `{key}` (the statement above has the first value):")
        for value, wording in option.wording.items():
            print(f"  {value}: {wording}")
    if task.helpers:
        print(f"\nErrors are carried forward from: {', '.join(t.name for t in task.helpers)}")
    print("\nKnown mistakes:")
    for mistake, hint in {m.name: m.hint for m in task.mistakes}.items():
        print(f"  {mistake}: {hint}")
