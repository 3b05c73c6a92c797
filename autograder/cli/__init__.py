"""The fitgrade command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from fitgrade.autograder.errors import UserError

COMMANDS = {
    "demo": "run the whole job on a simulated class",
    "list": "show the catalogue of tasks, or one task",
    "new": "create an assignment",
    "verify": "prove that the checks are fair and sharp",
    "build": "write the kit for the class, or one student's folder",
    "solution": "print a student's model solution",
    "grade": "grade a file, a folder of hand-ins or an LMS download",
    "regrade": "grade the stored attempts again after an edit, and show whose score moved",
    "settle": "decide about a hand-in that is held for review",
    "override": "set a student's score, with a reason",
    "written": "write the sheet of written answers, or merge its marks",
    "report": "write the class report, one HTML page",
    "gradebook": "write the grades as CSV, or into the LMS's own file",
    "export": "write the package that Gradescope, Otter or PrairieLearn runs",
    "serve": "run the LTI 1.3 tool, which grades inside the LMS",
    "register": "let an LMS launch the LTI tool",
}


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="fitgrade", description="Set and grade regression homework."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:  # import only what runs
            module = importlib.import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> int:
    # The matrices are tiny and each core has its own process, so BLAS threads only get in the way.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
    try:
        return int(arguments.run(arguments) or 0)
    except BrokenPipeError:  # as in `fitgrade list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (UserError, OSError) as error:
        print(f"fitgrade: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
