"""The public checks from a terminal and from pytest, and what the kit must not hold."""

import io
import json
import re
import signal
import subprocess
import sys
import venv
import zipfile
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

import msgspec
import numpy as np
import pytest
from kit.students import RIGHT_CENTER, append, built, check, checked, python, unzipped
from support import fitgrade, grade, new, solution, write_class

from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import load
from fitgrade.autograder.grading.engine import Grader
from fitgrade.autograder.grading.feedback_page import feedback_page
from fitgrade.autograder.lms.downloads import find_submissions
from fitgrade.autograder.runtime import wire
from fitgrade.autograder.runtime.present import task_text

ROOT = Path(__file__).parents[2]
WRITTEN = '\n[[written]]\nname = "why"\nprompt = "Why is $b$ not penalised?"\npoints = 2\n'
OLS_WITH_CENTER = """
def ols(X, y):
    slopes = np.linalg.lstsq(center(X), y, rcond=None)[0]
    return np.append(y.mean() - X.mean(axis=0) @ slopes, slopes)
"""


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    tasks = "center,ols,bootstrap_sample,best_degree"
    folder = new(tmp_path_factory.mktemp("checks") / "hw", "--tasks", tasks, "--fixed")
    append(folder / "assignment.toml", WRITTEN)
    built(folder)
    return folder


@pytest.fixture
def folder(assignment, tmp_path):
    return unzipped(assignment / "dist/hw.zip", tmp_path / "kit", "ada")


def results(assignment, hand_ins):
    with Grader(assignment) as grader:
        return list(map(grader.grade, find_submissions([hand_ins], None, None)))


def test_from_the_zip_to_all_checks_passing_with_only_numpy(assignment, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    bare = {"executable": tmp_path / "bare/bin/python"}
    folder = unzipped(assignment / "dist/hw.zip", tmp_path / "my kit é")
    check(folder, "start", "ada", **bare)
    assert "pip install numpy" in check(folder, expect=2, **bare)
    (packages,) = (tmp_path / "bare").glob("lib/*/site-packages")
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (packages / part.name).symlink_to(part)
    blank = check(folder, expect=1, **bare)
    assert "0 of 4 checks" in blank and "written question why has no answer" in blank

    stub = folder / "hw.py"
    stub.write_text(stub.read_text().replace("Write your answer here.", "It is no complexity."))
    append(stub, solution(assignment))
    solved = check(folder, **bare)
    assert "Checked hw.py" in solved and "All 4 checks pass" in solved and "written" not in solved
    result = grade(assignment, stub, "--student", "ada")["ada"]
    assert {task["status"] for task in result["tasks"].values()} == {"passed"}


def test_a_failure_has_a_hint_and_an_example_that_runs(folder):
    append(folder / "hw.py", "def ols(X, y):\n    return np.linalg.lstsq(X, y, rcond=None)[0]\n")
    (task,) = checked(folder, "ols", expect=1)["tasks"].values()
    assert (task["status"], task["mistake"]) == ("failed", "no_intercept")
    assert "no intercept" in task["message"]
    setup, call = task["example"]["code"].rsplit("\n", 1)
    pasted = python(folder, "-c", f"from hw import *\n{setup}\nprint({call}.tolist())")
    assert json.loads(pasted) == pytest.approx(json.loads(task["example"]["got"]))
    assert "Did you mean ols?" in check(folder, "osl", expect=2)


def test_a_wrong_helper_is_to_be_fixed_first(folder):
    append(folder / "hw.py", f"def center(X):\n    return X - X.mean()\n{OLS_WITH_CENTER}")
    message = checked(folder, "ols", expect=1)["tasks"]["ols"]["message"]
    assert "Fix `center` first" in message and "only once" in message
    append(folder / "hw.py", RIGHT_CENTER)
    assert checked(folder, "ols")["score"] == 4


def test_the_better_copy_is_checked_and_named(folder):
    notebook = json.loads((folder / "hw.ipynb").read_bytes())
    notebook["cells"].append({"cell_type": "code", "source": RIGHT_CENTER})
    (folder / "hw (1).ipynb").write_text(json.dumps(notebook))
    assert checked(folder, "center")["file"] == "hw (1).ipynb"
    append(folder / "hw.py", "def center(X):\n    raise SystemExit\n    return X\n")
    result = checked(folder, "center")
    assert result["file"] == "hw (1).ipynb" and "hw.py also holds answers" in result["notes"][0]


def test_a_data_question_reveals_only_its_form(folder):
    assert (folder / "best_degree.csv").read_text().startswith("x,y,validation\n")
    outputs = set()
    for degree in range(1, 6):
        append(folder / "hw.py", f"\nbest_degree = {degree}\n")
        outputs.add(check(folder, "best_degree", "--json"))
    assert len(outputs) == 1
    append(folder / "hw.py", "\nbest_degree = 9\n")
    assert "one of 1, 2, 3, 4, 5" in check(folder, "best_degree", expect=1)


def test_uneven_draws_are_plotted(folder):
    answer = "def bootstrap_sample(X, y, rng):\n    i = rng.integers(len(y) - 1, size=len(y))\n"
    append(folder / "hw.py", f"{answer}    return X[i], y[i]\n")
    plot = checked(folder, expect=1)["tasks"]["bootstrap_sample"]["example"]["plot"]
    assert plot["got"][-1] == 0 and min(plot["got"][:-1]) > 0.8 * plot["expected"][0]


def test_watch_checks_again_after_a_save(folder):
    command = [sys.executable, "check.py", "center", "--watch"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            verdicts = (line for line in watcher.stdout if line.startswith("center:"))
            assert "no answer" in next(verdicts)
            append(folder / "hw.py", RIGHT_CENTER)
            assert "passed" in next(verdicts)
        finally:
            watcher.send_signal(signal.SIGTERM)


def test_plain_pytest_runs_the_checks(assignment, folder, tmp_path):
    append(folder / "hw.py", RIGHT_CENTER)
    output = python(folder, "-m", "pytest", expect=1)
    assert "3 failed, 1 passed" in output and "ols is still blank" in output
    fresh = unzipped(assignment / "dist/hw.zip", tmp_path / "fresh")
    assert "python check.py start ID" in python(fresh, "-m", "pytest", expect=2)


def test_public_verdicts_equal_hidden_ones():
    output = python(ROOT, "benchmarks/public_verdicts.py", "center", "bootstrap_sample")
    assert re.search(r"[1-9]\d* solutions, [1-9]\d* mistakes, 0 differ", output)


def test_hard_coded_public_answers_earn_nothing(assignment, folder):
    (file,) = folder.glob("_fitgrade/cases/ols-*")
    _, suite = wire.receive(io.BytesIO(file.read_bytes()))
    table = {tuple(y.tolist()): expected.tolist() for (_, y), expected, *_ in suite["cases"]}
    answer = f"def ols(X, y):\n    return {table}.get(tuple(y), np.zeros(X.shape[1] + 1))\n"
    append(folder / "hw.py", answer)
    assert checked(folder, "ols")["score"] == 4
    assert grade(assignment, folder / "hw.py", "--student", "ada")["ada"]["score"] == 0


def test_the_kit_and_the_feedback_hold_nothing_hidden(assignment, tmp_path):
    loaded = load(assignment)
    cases, options = Cases(loaded), loaded.variant_of("ada").options

    def numbers(suite):  # those with so many digits that they cannot recur by chance
        arrays = (np.ravel(case.expected) for case in suite("ols", options).cases)
        return [n for array in arrays for n in array.tolist() if len(repr(n)) > 15]

    with zipfile.ZipFile(assignment / "dist/hw.zip") as archive:
        kit = b"".join(map(archive.read, archive.namelist()))
    assert all(np.float64(n).tobytes() in kit for n in numbers(cases.public))
    assert not any(np.float64(n).tobytes() in kit for n in numbers(cases.hidden))
    assert loaded.secret.encode() not in kit
    for task in loaded.functions.values():
        for function in (task.function, *task.solutions, *(m.function for m in task.mistakes)):
            assert f"def _{function.__name__.lstrip('_')}(".encode() not in kit
    assert b"lstsq(A" not in kit and b"fitgrade.reference" not in kit

    echo = "seen = []\ndef ols(X, y):\n    seen.append(y.tolist())\n    print(seen)\n    "
    endings = {"ada": "raise ValueError(seen)", "bo": "return seen[0]", "cy": "return y"}
    hand_ins = write_class(tmp_path / "class", {s: echo + end for s, end in endings.items()})
    now, shown = datetime.now(timezone.utc), ""
    for result in results(loaded, hand_ins):
        shown += feedback_page(loaded, result, now)
        shown += "".join(map(task_text, result.for_student(loaded, now).marks.tasks))

    def echoed(suite):
        starts = (case.arguments[1][:3].tolist() for case in suite("ols", options).cases)
        return any(str(start)[1:-1] in shown for start in starts)

    assert echoed(cases.public) and not echoed(cases.hidden)
    assert loaded.secret not in shown


def test_the_feedback_page_shows_what_the_instructor_allows(assignment, tmp_path):
    wrong = "def center(X):\n    print('<script>')\n    return X - X.mean()\nbest_degree = 1\n"
    loaded, now = load(assignment), datetime.now(timezone.utc)
    (result,) = results(loaded, write_class(tmp_path / "class", {"ada": wrong}))
    hint = result.marks.tasks[0].message[:20]

    def page(detail):
        feedback = msgspec.structs.replace(loaded.settings.feedback, before_deadline=detail)
        settings = msgspec.structs.replace(loaded.settings, feedback=feedback)
        changed = replace(loaded, settings=settings)
        return feedback_page(changed, result, now, ["Late: <10%> off"], (0.45, 12))

    full, hints, scores = map(page, ("full", "hints", "scores"))
    assert "&lt;script&gt;" in full and "<script" not in full
    assert "Late: &lt;10%&gt; off" in full and "<strong>0.45</strong> of 12" in full
    assert "Your answer is recorded" in full
    assert hint in hints and "Paste and run" in full and "Paste and run" not in hints
    assert hint not in scores


OWN_TASK = '''
import numpy as np
from fitgrade.autograder.authoring import Vector, Wrong, close, integers, task

@task(points=2)
def spread(x: Vector) -> float:
    r"""Return the range of `x`, in $5 or $10 units, with \\ and <b> in it: $r$.

    $$\\max_i x_i - \\min_i x_i$$
    """
    return x.max() - x.min()

@spread.inputs(n=integers(3, 9))
def inputs(rng, n):
    return (rng.normal(size=n),)

@spread.property
def scales(f, x):
    assert close(f(2 * x), 2 * spread(x))

@spread.property
def is_a_line_through_the_ends(f, x):
    assert close(f(x), np.polyfit([0, 1], [x.min(), x.max()], 1)[0])

@spread.judge
def roughly(got, expected, x):
    if not close(got, expected, 1e-3):
        raise Wrong("Not within a thousandth.")
'''


def test_an_own_task_works_in_the_kit_and_cannot_leak_into_it(tmp_path):
    (tmp_path / "hw").mkdir()
    (tmp_path / "hw/tasks.py").write_text(OWN_TASK)
    folder = new(tmp_path / "hw", "--tasks", "spread")
    fitgrade("build", folder, "--student", "ada")
    out = folder / "dist"
    assert b"x.max()" not in b"".join(p.read_bytes() for p in out.glob("_fitgrade/cases/*"))
    handout = (out / "handout.html").read_text("utf-8")
    assert "$5 or $10" in handout and handout.count("<math") == 2 and "<b>" not in handout
    append(out / "hw.py", "def spread(x):\n    return x.max()\n")
    assert "Not within a thousandth." in check(out, expect=1)
    append(out / "hw.py", "def spread(x):\n    return np.ptp(x) * 1.0001\n")
    check(out)

    (folder / "tasks.py").write_text(OWN_TASK.replace("got, expected, 1e-3", "got, spread(x)"))
    assert "students would get that solution" in fitgrade("build", folder, expect=2).stderr
