"""The notebook of the starter homework, in real kernels and under real Otter."""

import shutil
from itertools import count

import nbformat
import pytest
from kit.students import built, unzipped
from nbclient import NotebookClient
from nbconvert import PythonExporter
from support import grade, new, solution

from fitgrade.autograder.assignment.folder import load
from fitgrade.autograder.runtime.variant import read_stamp

OTHER_OPTIONS = {"powers": "from_zero", "intercept": "last", "report": "per_point"}
POWERS = "np.vander(x, degree + 1, increasing=True)"


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    folder = new(tmp_path_factory.mktemp("notebook") / "hw")
    built(folder)
    return folder


@pytest.fixture(scope="module")
def student(assignment):
    loaded, ids = load(assignment), (f"s{number}" for number in count())
    return next(s for s in ids if OTHER_OPTIONS.items() <= loaded.variant_of(s).options.items())


@pytest.fixture
def folder(assignment, student, tmp_path):
    return unzipped(assignment / "dist/hw.zip", tmp_path / "kit", student)


def run(notebook, folder):
    """The text that each code cell shows."""
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    return [
        "".join(output.get("text") or output.data["text/plain"] for output in cell.outputs)
        for cell in notebook.cells
        if cell.cell_type == "code"
    ]


def opening_with(folder, *cells):
    notebook = nbformat.read(folder / "hw.ipynb", 4)
    notebook.cells[3:] = map(nbformat.v4.new_code_cell, cells)
    return notebook


def test_the_blank_notebook_runs_beside_only_the_zip_as_on_colab(assignment, folder, tmp_path):
    notebook = nbformat.read(folder / "hw.ipynb", 4)
    nbformat.validate(notebook)
    assert read_stamp(PythonExporter().from_notebook_node(notebook)[0])
    (tmp_path / "colab").mkdir()
    shutil.copy(assignment / "dist/hw.zip", tmp_path / "colab")
    shown = run(notebook, tmp_path / "colab")
    assert sum("Come back to this experiment" in text for text in shown) == 5
    assert "0 of 7 checks" in shown[-1]


def test_the_solved_notebook_plots_and_is_graded(assignment, student, folder):
    notebook = nbformat.read(folder / "hw.ipynb", 4)
    notebook.cells = [c for c in notebook.cells if not c.source.startswith(("def ", 'check("'))]
    notebook.cells.insert(3, nbformat.v4.new_code_cell(solution(assignment, student)))
    shown = run(notebook, folder)
    assert sum(text.startswith("<Figure") for text in shown) == 5
    assert "All 7 checks pass" in shown[-1]
    assert 'class="task passed"' in notebook.cells[-1].outputs[0].data["text/html"]
    nbformat.write(notebook, folder / "hw.ipynb")
    result = grade(assignment, folder, "--student", student)[student]
    assert (result["file"], result["score"]) == ("hw.ipynb", result["max_score"])


def test_check_judges_the_code_as_it_is_in_the_kernel(folder):
    head, ask = "def polynomial_features(x, degree):\n    ", 'check("polynomial_features")'
    notebook = opening_with(
        folder,
        *(f"{head}return x[:, 1]", ask),
        *(f"%%time\n{head}return {POWERS}", ask),
        "import sys; sys.modules['matplotlib'] = None; check.ready('polynomial_features')",
        *(f"{head}raise NotImplementedError", ask),
        'check("rigde")',
    )
    _, _, _, wrong, _, right, unplotted, _, blank, misspelt = run(notebook, folder)
    assert "cell 3, line 2" in wrong and "fewer dimensions" in wrong
    assert "polynomial_features: passed" in right
    assert "%pip install matplotlib" in unplotted and unplotted.endswith("False")
    assert "ran after your answer" in blank
    assert "Did you mean ridge?" in misspelt


def test_otter_runs_the_public_checks_and_its_export_is_graded(assignment, student, folder):
    pytest.importorskip("otter")
    notebook = opening_with(
        folder,
        'import otter\ngrader = otter.Notebook("hw.ipynb")',
        f"def polynomial_features(x, degree):\n    return {POWERS}",
        "def ols(X, y):\n    return np.linalg.lstsq(X, y, rcond=None)[0]",
        'grader.check("polynomial_features")',
        'grader.check("ols")',
        "grader.export(pdf=False, display_link=False)",
    )
    nbformat.write(notebook, folder / "hw.ipynb")
    *_, right, wrong, _ = run(notebook, folder)
    assert "All test cases passed" in right
    assert "Your fit has no intercept" in wrong
    (export,) = folder.glob("hw_*.zip")
    tasks = grade(assignment, export, "--student", student)[student]["tasks"]
    assert tasks["polynomial_features"]["status"] == "passed"
    assert tasks["ols"]["mistake"] == "no_intercept"
