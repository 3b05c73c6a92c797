"""Real Otter, real nbgrader and plain pytest, each set up for the starter homework.

Each function takes the points of the tasks, some notebooks and an empty folder. It grades the
notebooks on all cores, and returns the cost for each and the scores. Setting up is not timed.
"""

import csv
import json
import re
import shutil
from pathlib import Path

import nbformat
from measure import CORES, measured, on_all_cores, run
from nbformat.v4 import new_code_cell, new_notebook

SOURCES = Path(__file__).parent / "peers"
CHECKS = (SOURCES / "checks.py").read_text()

_OTTER_TEST = """\
from otter.test_files import test_case

OK_FORMAT = False
name = "{task}"

{checks}

@test_case(points={points}, hidden=True)
def test_random_cases({task}):
    run_cases(check_{task}, {task})
"""


def notebook(answers, points, *, with_tests=False):
    """One that all four graders take: a cell for each answer, then nbgrader's cells for tests."""

    def cell(source, name, **kind):
        flags = {"solution": False, "grade": False, "locked": "solution" not in kind, "task": False}
        marks = {"grade_id": name, "schema_version": 3, **flags, **kind}
        return new_code_cell(source, metadata={"nbgrader": marks})

    def hidden(code):
        return f"### BEGIN HIDDEN TESTS\n{code}\n### END HIDDEN TESTS" if with_tests else ""

    cells = [new_code_cell("import numpy as np")]
    cells += [cell(answers[task], task, solution=True) for task in points]
    cells.append(cell(hidden(CHECKS), "checks", grade=True, points=0))
    cells += [
        cell(hidden(f"run_cases(check_{task}, {task})"), f"test_{task}", grade=True, points=worth)
        for task, worth in points.items()
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return nbformat.writes(new_notebook(cells=cells, metadata={"kernelspec": kernel}))


def otter(points, notebooks, folder):
    (folder / "tests").mkdir()
    for task, worth in points.items():
        test = _OTTER_TEST.format(task=task, points=worth, checks=CHECKS)
        (folder / "tests" / f"{task}.py").write_text(test)
    run("otter", "generate", "--output-path", folder / "autograder.zip", cwd=folder)

    def score(home):
        run("otter", "run", "--autograder", folder / "autograder.zip", "hw.ipynb", cwd=home)
        results = json.loads((home / "results.json").read_bytes())
        return sum(test.get("score", 0) for test in results["tests"])

    return _one_by_one(score, notebooks, folder)


def pytest(points, notebooks, folder):
    for name in "checks.py", "with_hypothesis.py":
        shutil.copy(SOURCES / name, folder)
    # As if only pytest and Hypothesis were installed: other plugins would slow its start.
    options = ["--disable-plugin-autoload", "-p", "no:cacheprovider", "--tb=line", "-rp"]

    def score(home):
        output = run("pytest", *options, folder / "with_hypothesis.py", cwd=home, exits=(0, 1))
        return sum(points[task] for task in re.findall(r"^PASSED .*\[(\w+)\]$", output, re.M))

    return _one_by_one(score, notebooks, folder)


def nbgrader(points, notebooks, folder):
    """`autograde` uses one core, so each core gets a course with its share of the class."""
    courses = [folder / f"course{number}" for number in range(min(CORES, len(notebooks)))]
    blanks = dict.fromkeys(points, "### BEGIN SOLUTION\n### END SOLUTION")
    for number, course in enumerate(courses):
        (course / "source" / "hw").mkdir(parents=True)
        (course / "source/hw/hw.ipynb").write_text(notebook(blanks, points, with_tests=True))
        for path in notebooks[number :: len(courses)]:
            _hand_in(path, course / "submitted" / path.stem / "hw")
    on_all_cores(lambda course: run("nbgrader", "generate_assignment", "hw", cwd=course), courses)
    with measured(len(notebooks)) as cost:
        on_all_cores(lambda course: run("nbgrader", "autograde", "hw", cwd=course), courses)
    on_all_cores(lambda course: run("nbgrader", "export", cwd=course), courses)
    tables = [csv.DictReader((c / "grades.csv").read_text().splitlines()) for c in courses]
    scores = {row["student_id"]: float(row["score"]) for table in tables for row in table}
    return cost, [scores[path.stem] for path in notebooks]


def _one_by_one(score, notebooks, folder):
    homes = [_hand_in(path, folder / path.stem) for path in notebooks]
    with measured(len(notebooks)) as cost:
        scores = on_all_cores(score, homes)
    return cost, scores


def _hand_in(path, home):
    home.mkdir(parents=True)
    shutil.copy(path, home / "hw.ipynb")
    return home
