"""How are solutions graded that were written from the statements alone?

    python benchmarks/fresh.py [--secrets 3] [FILE...]

Each file of benchmarks/fresh/ holds model-written, model-labelled solutions to one variant. Its
first line gives the options, and each solution starts at a line `### TASK right|wrong LABEL`.
A solution written as wrong is relabelled `harmless`, with the reason, if its fault cannot show on
the data and at the accuracy that the course states.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from fitgrade import exercises
from fitgrade.autograder.assignment.create import create
from fitgrade.autograder.grading import pool
from fitgrade.autograder.grading.engine import Grader
from fitgrade.autograder.runtime.source import Source
from fitgrade.autograder.runtime.variant import Variant
from fitgrade.exercises.homeworks import Homework


def solutions(path):
    options, *sections = re.split(r"(?m)^### ", path.read_text(encoding="utf-8"))
    for section in sections:
        heading, _, code = section.partition("\n")
        task, kind, label = heading.split(maxsplit=2)
        yield task, kind, f"{path.stem} {task} {label}", json.loads(options), code


def mark(grader, solution):
    task, _, _, options, code = solution
    source = Source("hand_in.py", [{"kind": "script", "text": f"import numpy as np\n{code}"}])
    return grader.mark(source, Variant("fresh", options, [task], {})).results[0]


def outcome(kind, result):
    if kind == "right":
        return "right, full marks" if result.status == "passed" else "RIGHT, REJECTED"
    if kind == "harmless":
        return "harmless, full marks" if result.status == "passed" else "HARMLESS, REJECTED"
    if result.status == "passed":
        return "WRONG, FULL MARKS"
    return "wrong, named" if result.mistake else "wrong, not named"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--secrets", type=int, default=3)
    parser.add_argument("--verbose", action="store_true", help="also list the wrong ones")
    arguments = parser.parse_args()
    files = arguments.files or sorted((Path(__file__).parent / "fresh").glob("*.txt"))
    everything = [solution for path in files for solution in solutions(path)]
    tally = Counter()
    for _ in range(arguments.secrets):
        with tempfile.TemporaryDirectory() as folder:
            assignment = create(Path(folder), Homework("fresh", exercises.FUNCTIONS))
            for position, result in pool.run(partial(Grader, assignment), mark, everything):
                _, kind, label, _, _ = everything[position]
                tally[found := outcome(kind, result)] += 1
                if found.isupper() or (arguments.verbose and kind == "wrong"):
                    print(f"{found}: {label}: {result.mistake or result.message}")
    for found, count in sorted(tally.items()):
        print(f"{count:5} {found}")


if __name__ == "__main__":
    main()
