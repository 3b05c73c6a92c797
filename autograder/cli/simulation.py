"""A simulated class for the starter homework. Each hand-in is a real stub, filled in with the
tasks' own solutions and mistakes.
"""

import ast
import json
import random
import tempfile
import textwrap
from collections.abc import Mapping
from pathlib import Path

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.authoring.bundle import bundle
from fitgrade.autograder.authoring.signature import Options
from fitgrade.autograder.authoring.task import Function
from fitgrade.autograder.kit.contents import file_stem, write_student_folder
from fitgrade.autograder.runtime.student.kit import Kit
from fitgrade.autograder.runtime.student.start import start

STUDENTS = [f"sim{number:02}" for number in range(1, 41)]
ROSTER = "id,name\n" + "".join(f"{each},Simulated {each[3:]}\n" for each in STUDENTS)
SALT = "simulated-class"  # so that every run deals the same variants

ABSENT, CUT_OFF = "sim40", "sim12"
WRONG_FILE = {"sim23": "sim05"}  # hands in a classmate's file, stamp and all
COPIES = {"sim32": "sim30"}  # pastes a classmate's answers into their own file

_BY_CORRELATION = "return np.argsort(X.T @ y)[:k]"  # no known mistake is like it
_OWN_CODE = {
    "sim07": {"ridge": "return np.linalg.solve(X.T @ X + lam, X.T @ y"},
    "sim09": {"forward_stepwise": _BY_CORRELATION},
    "sim14": {"forward_stepwise": "chosen = []\nwhile len(chosen) < k:\n    best = None"},
    "sim18": {"forward_stepwise": _BY_CORRELATION},
    "sim26": {"bias_variance": "return prediction.var(axis=0)"},
    "sim35": {"forward_stepwise": _BY_CORRELATION},
}


def write_hand_ins(assignment: Assignment, kit: dict[str, bytes], folder: Path) -> list[Path]:
    """Every third student works in the notebook."""
    folder.mkdir(exist_ok=True)
    paths = []
    with tempfile.TemporaryDirectory() as scratch:
        write_student_folder(kit, Path(scratch), STUDENTS[0])
        unzipped = Kit(Path(scratch))
        for number, student in enumerate(STUDENTS, 1):
            if student == ABSENT:
                continue
            owner, suffix = WRONG_FILE.get(student, student), ".py" if number % 3 else ".ipynb"
            start(unzipped, owner)
            stub = Path(scratch, file_stem(assignment) + suffix).read_text(encoding="utf-8")
            edits = _edits(assignment, COPIES.get(student, owner))
            text = _edited(stub, edits) if suffix == ".py" else _edited_notebook(stub, edits)
            paths.append(folder / f"{student}{suffix}")
            paths[-1].write_text(text[:40] if student == CUT_OFF else text, encoding="utf-8")
    return paths


def _answers(assignment: Assignment, student: str, options: Options) -> dict[str, Function]:
    """Weak students and late tasks go wrong more often, and mostly in the same few ways."""
    rng = random.Random(student)
    weakness = 0 if student in COPIES.values() else rng.random() ** 2
    answers = {}
    for position, (name, task) in enumerate(assignment.functions.items()):
        risk = weakness * (0.5 + 0.1 * position)
        if rng.random() > risk:
            answers[name] = task.model
        elif rng.random() > risk / 2:  # or else it is left blank
            mistakes = task.mistakes_under(options)
            weights = [1 / rank**2 for rank in range(1, len(mistakes) + 1)]
            answers[name] = rng.choices(mistakes, weights)[0].function
    return answers


def _edits(assignment: Assignment, student: str) -> dict[str, str]:
    """What the student types, by the line of the stub that it replaces."""
    options = assignment.variant_of(student).options
    answers = _answers(assignment, student, options)
    functions, bodies, helpers = assignment.functions, {}, []
    for node in ast.parse(bundle(answers, options)).body:
        if isinstance(node, ast.FunctionDef) and node.name in answers:
            own, given = ast.unparse(node.args), ", ".join(functions[node.name].parameters)
            renaming = [f"{own}, = {given},"] * (own != given)  # as for `*arguments`
            bodies[node.name] = "\n".join([*renaming, *map(ast.unparse, node.body)])
        else:
            helpers.append(ast.unparse(node))
    edits = {"import numpy as np": "\n\n\n".join(dict.fromkeys(["import numpy as np", *helpers]))}
    for name, body in (bodies | _OWN_CODE.get(student, {})).items():
        edits[f'    raise NotImplementedError("{name}")'] = textwrap.indent(body, "    ")
    return edits


def _edited(text: str, edits: Mapping[str, str]) -> str:
    return "\n".join(edits.get(line, line) for line in text.split("\n"))


def _edited_notebook(text: str, edits: Mapping[str, str]) -> str:
    notebook = json.loads(text)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell["source"] = _edited("".join(cell["source"]), edits).splitlines(keepends=True)
    return json.dumps(notebook, indent=1)
