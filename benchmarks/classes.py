"""Writes an assignment and a simulated class: FOLDER/hw and FOLDER/handins.

    python benchmarks/classes.py /tmp/class --kind realistic --students 200
    fitgrade grade /tmp/class/hw /tmp/class/handins

Each hand-in is the student's own stub, filled in with one of each task's valid solutions or with a
mistake. Variables are named differently in each, so no two hand-ins have the same code.
"""

import argparse
import ast
import base64
import json
import random
import shutil
import tempfile
import textwrap
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from fitgrade import exercises
from fitgrade.autograder.assignment.cases import FILE as CASES_FILE
from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.create import create
from fitgrade.autograder.assignment.folder import SETTINGS_FILE, load
from fitgrade.autograder.authoring.bundle import bundle
from fitgrade.autograder.kit.contents import kit_files, write_student_folder
from fitgrade.autograder.runtime.student.kit import Kit
from fitgrade.autograder.runtime.student.start import start
from fitgrade.exercises.homeworks import HOMEWORKS, Homework

KINDS = {
    "right": "right answers to the starter homework; every third is a notebook",
    "realistic": "notebooks with heavy imports, outputs and experiments; a third have mistakes",
    "catalogue": "right answers to every function of the catalogue",
    "looping": "right answers, but for one endless loop",
}

LOOP = "chosen = []\nwhile len(chosen) < k:\n    best = None"
UNKNOWN_MISTAKES = [  # which no task knows
    ("polynomial_features", "return np.array([np.exp(x * k) for k in range(degree)]).T"),
    ("normalize", "return np.tanh(X_train), np.tanh(X_test)"),
    ("ols", "return np.append(np.median(y), X.T @ y / len(y))"),
    ("forward_stepwise", "return np.argsort(X.T @ y)[:k]"),
    ("ridge", "return np.linalg.solve(X.T @ X + lam, X.T @ y"),
    ("bagging_predict", "return np.mean([fit(X, y).predict(X_new) for _ in range(B)])"),
    ("bias_variance", "return prediction.var(axis=0)"),
]

IMPORTS = """\
%matplotlib inline
import matplotlib.pyplot as plt
import pandas as pd
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import train_test_split"""
EXPERIMENTS = [
    """\
rng = np.random.default_rng({seed})
frame = pd.DataFrame(rng.normal(size=(500, 4)), columns=list("abcd"))
frame["price"] = frame.a - 2 * frame.c + rng.normal(size=500)
frame.describe()""",
    """\
X, y = frame[list("abcd")].to_numpy(), frame.price.to_numpy()
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state={seed})
print(ols(X_train, y_train), LinearRegression().fit(X_train, y_train).coef_)""",
    """\
lams = np.logspace(-3, 3, 200)
plt.semilogx(lams, [ridge(X_train, y_train, lam) for lam in lams])
plt.semilogx(lams, [Ridge(alpha=lam).fit(X_train, y_train).coef_ for lam in lams], "--")
plt.show()""",
]
PLOT_BYTES = 20_000
_OWN = "__own"  # in a name, stands for the student's number


@dataclass(frozen=True)
class Class:
    assignment: Path
    hand_ins: Path
    wrong: dict[str, set[str]]  # for each student, the tasks that must lose points


def write_assignment(folder, students, homework=HOMEWORKS["starter"], *, fixed=False):
    """With one salt, so that every run deals the same variants."""
    folder.mkdir(parents=True)
    (folder / "roster.csv").write_text("\n".join(["id", *students]) + "\n")
    salt = create(folder, homework, fixed=fixed, roster=folder / "roster.csv").plan.salt
    settings = folder / SETTINGS_FILE
    settings.write_text(settings.read_text().replace(salt, "benchmark"))
    (folder / CASES_FILE).unlink()
    Cases(assignment := load(folder))
    return assignment


def student_ids(count):
    return [f"sim{number:05}" for number in range(count)]


def write_class(folder, kind, count):
    students = student_ids(count)
    homework = Homework("All", exercises.FUNCTIONS) if kind == "catalogue" else HOMEWORKS["starter"]
    assignment = write_assignment(folder / "hw", students, homework)
    made = Class(assignment.folder, folder / "handins", {})
    made.hand_ins.mkdir()
    for number, (student, script, notebook) in enumerate(_stubs(assignment, students)):
        rng, options = random.Random(student), assignment.variant_of(student).options
        wrong = {"forward_stepwise": LOOP} if kind == "looping" else {}
        if kind == "realistic" and number % 3 == 0:
            wrong = _mistakes(assignment, options, rng)
        bodies = right_bodies(assignment, student) | wrong
        if kind == "realistic" or number % 3 == 2:
            document = json.loads(notebook)
            for cell in document["cells"]:
                cell["source"] = filled("".join(cell["source"]), bodies, student).splitlines(True)
            if kind == "realistic":
                _work_in(document["cells"], rng)
            (made.hand_ins / f"{student}.ipynb").write_text(json.dumps(document, indent=1), "utf-8")
        else:
            (made.hand_ins / f"{student}.py").write_text(filled(script, bodies, student), "utf-8")
        made.wrong[student] = set(wrong)
    return made


def right_bodies(assignment, student):
    rng, options = random.Random(f"methods {student}"), assignment.variant_of(student).options
    return {
        name: body_of(task, rng.choice(task.solutions), options)
        for name, task in assignment.functions.items()
    }


def body_of(task, function, options):
    """What a student types into the task's stub to get that function."""
    return _body(task, function, tuple(task.own(options).items()))


def filled(stub, bodies, student):
    for name, body in bodies.items():
        if (blank := f'    raise NotImplementedError("{name}")') in stub:
            stub = stub.replace(blank, textwrap.indent(body, "    ").replace(_OWN, f"_{student}"))
    return stub


@cache
def _body(task, function, options):
    module = ast.parse(bundle({task.name: function}, dict(options)))
    nodes = list(ast.walk(module))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    own -= {node.arg for node in nodes if isinstance(node, ast.arg)}
    for node in names:
        node.id += _OWN * (node.id in own)
    *helpers, answer = module.body
    lines = [line for line in map(ast.unparse, helpers) if line != "import numpy as np"]
    taken, given = ast.unparse(answer.args), ", ".join(task.parameters)
    lines += [f"{taken}, = {given},"] * (taken != given)  # as for `*arguments`
    return "\n".join([*lines, *map(ast.unparse, answer.body)])


def _mistakes(assignment, options, rng):
    """One to three. About a quarter are unknown to the tasks."""
    bodies = {}
    for name, unknown in rng.sample(UNKNOWN_MISTAKES, rng.randint(1, 3)):
        task = assignment.functions[name]
        known = rng.choice(task.mistakes_under(options)).function
        bodies[name] = unknown if rng.random() < 0.25 else body_of(task, known, options)
    return bodies


def _stubs(assignment, students):
    """Each student with their script and notebook. The kit is started once for each variant."""
    scratch, started = Path(tempfile.mkdtemp()), {}
    try:
        write_student_folder(kit_files(assignment, Cases(assignment)), scratch, students[0])
        for student in students:
            variant = assignment.variant_of(student)
            if (key := tuple(variant.options.values())) not in started:
                start(Kit(scratch), student)
                texts = [(scratch / name).read_text("utf-8") for name in ("hw.py", "hw.ipynb")]
                started[key] = student, variant.code, texts
            owner, code, texts = started[key]
            yield student, *(t.replace(owner, student).replace(code, variant.code) for t in texts)
    finally:
        shutil.rmtree(scratch)


def _work_in(cells, rng):
    """Add the student's own imports and experiments, and the outputs of a run."""

    def code(name, text):
        source = text.format(seed=rng.randrange(10**6)).splitlines(True)
        return {"cell_type": "code", "id": name, "metadata": {}, "source": source}

    cells.insert(2, code("imports", IMPORTS))
    cells[-2:-2] = [code(f"own-{number}", text) for number, text in enumerate(EXPERIMENTS)]
    for count, cell in enumerate((cell for cell in cells if cell["cell_type"] == "code"), 1):
        data = {"text/plain": [f"{rng.random()}\n" for _ in range(8)]}
        if "plt." in "".join(cell["source"]):
            data["image/png"] = base64.b64encode(rng.randbytes(PLOT_BYTES)).decode()
        output = {"output_type": "display_data", "metadata": {}, "data": data}
        cell |= {"execution_count": count, "outputs": [output]}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    kinds = ". ".join(f"{name}: {text}" for name, text in KINDS.items())
    parser.add_argument("--kind", choices=KINDS, default="right", help=kinds)
    parser.add_argument("--students", metavar="N", type=int, default=200)
    arguments = parser.parse_args()
    if (arguments.folder / "hw").exists():
        parser.error(f"{arguments.folder} holds a class already")
    made = write_class(arguments.folder, arguments.kind, arguments.students)
    print(f"fitgrade grade {made.assignment} {made.hand_ins}")


if __name__ == "__main__":
    main()
