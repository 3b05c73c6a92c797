import html
import json
import os
import pickle
import subprocess
import sys
import zipfile

import pytest
from exports.platforms import ADA, LIMITS, ROSTER, export, launch, lay_out_gradescope, scores, write
from support import new, solution

from fitgrade.autograder.assignment.folder import load
from fitgrade.autograder.runtime.variant import Stamp

api = pytest.importorskip("otter.api")
nbformat = pytest.importorskip("nbformat")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("course"), {"class.csv": ROSTER})
    tasks = ["--tasks", "ols,mse,best_degree", "--roster", folder / "class.csv"]
    hw = new(folder / "hw", *tasks, settings=LIMITS)
    return hw, export(hw, "otter"), solution(hw, "ada")


def notebook(*sources):
    return json.dumps(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources))))


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_an_export_zip_is_graded_by_its_stamp_and_otter_runs_nothing_in_it(course, tmp_path):
    hw, archive, right = course
    marker = f"import os; os.mkdir({str(tmp_path / 'ran')!r})"
    with zipfile.ZipFile(tmp_path / "hw_2026.zip", "w") as hand_in:
        stamp = Stamp("ada", load(hw).codes("ada")[0])
        hand_in.writestr("hw.ipynb", notebook(f"# {stamp}", marker, right))
        hand_in.writestr(".OTTER_LOG", pickle.dumps(MakesFolder(tmp_path / "ran")))
        for name in "otter.py", "fitgrade.py", "html.py", "numpy.py", "sitecustomize.py":
            hand_in.writestr(name, marker)
    # With -c, as in a notebook, Python imports from whichever folder Otter has moved to.
    program = (
        "import sys, otter.api; results = otter.api.grade_submission(*sys.argv[1:], quiet=True); "
        "print(results.total / results.possible, *results.results)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, tmp_path / "hw_2026.zip", archive],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["1.0", "ols", "mse", "best_degree"], done.stderr
    assert not (tmp_path / "ran").exists()


def test_a_review_raises_rather_than_scores(course, tmp_path):
    write(tmp_path, {"eve.ipynb": notebook(course[2])})
    with pytest.raises(Exception, match="'eve' is not on the roster"):
        api.grade_submission(str(tmp_path / "eve.ipynb"), str(course[1]), quiet=True)


def test_in_a_container_the_metadata_decides_and_students_see_no_hidden_mark(course, tmp_path):
    source = f"{course[2]}\ndef mse(*arguments):\n    raise ValueError('<script>')\n"
    root = lay_out_gradescope(course[1], tmp_path, {"bob.ipynb": notebook(source)}, [ADA])
    results = launch(root / "run_autograder", root)
    assert [score > 0 for score in scores(results).values()] == [True, False, True]
    assert {test["visibility"] for test in results["tests"]} == {"after_published"}
    assert "best_degree: recorded" in results["output"]
    assert "best_degree: passed" not in results["output"]
    assert "<script>" not in results["output"]
    assert "<script>" in html.unescape(results["output"])
