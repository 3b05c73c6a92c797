import subprocess
import sys

import pytest
from exports.platforms import LIMITS, ROSTER, run_pytest, write
from support import new, solution

MARKER = "import pathlib; pathlib.Path({!r}).touch()\n"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("course"), {"class.csv": ROSTER})
    tasks = ["--tasks", "ols,mse,best_degree", "--roster", folder / "class.csv"]
    hw = new(folder / "hw", *tasks, settings=LIMITS)
    return hw, solution(hw, "ada")


def test_each_task_is_an_item_and_pytest_runs_nothing_of_the_students(course, tmp_path):
    hw, right = course
    marker = MARKER.format(str(tmp_path / "ran"))
    wrong = f"{marker}{right}\ndef mse(*arguments):\n    return 1 / 0\n"
    beside = dict.fromkeys(["conftest.py", "__init__.py", "tests/conftest.py"], marker)
    work = write(tmp_path / "work", {"test_hw.py": wrong, **beside})
    done, items = run_pytest(hw, work / "test_hw.py", "--student", "1001", cwd=work)
    assert done.returncode == 1
    assert not (tmp_path / "ran").exists()
    assert {task: (item["outcome"], item.get("score")) for task, item in items.items()} == {
        "ols": ("passed", "4.0"),
        "mse": ("failure", "0.0"),
        "best_degree": ("skipped", None),
    }
    assert "ZeroDivisionError" in items["mse"]["text"]


def test_k_selects_tasks(course, tmp_path):
    write(tmp_path, {"ada.py": f"{course[1]}\ndef mse(*arguments):\n    return 0\n"})
    done, items = run_pytest(course[0], "ada.py", "-k", "ols", cwd=tmp_path)
    assert (done.returncode, list(items)) == (0, ["ols"])
    assert "2 deselected" in done.stdout


def test_a_review_is_an_error_without_a_score(course, tmp_path):
    write(tmp_path, {"eve.py": course[1]})
    _, items = run_pytest(course[0], "eve.py", cwd=tmp_path)
    assert [item["outcome"] for item in items.values()] == ["error"] * 3
    assert "not on the roster" in items["ols"]["text"]
    assert "score" not in items["ols"]


@pytest.mark.parametrize(("name", "cause"), [("hw.py", "has no stamp"), ("no.py", "no such file")])
def test_wrong_usage_names_the_cause(course, tmp_path, name, cause):
    write(tmp_path, {"hw.py": course[1]})
    done, _ = run_pytest(course[0], name, cwd=tmp_path)
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert cause in done.stderr


def test_unused_it_loads_no_grader(tmp_path):
    test = """
import sys
def test_light(pytestconfig):
    assert pytestconfig.pluginmanager.has_plugin("fitgrade")
    assert "numpy" not in sys.modules
"""
    write(tmp_path, {"test_light.py": test})
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout


def test_a_students_pytest_configuration_is_not_obeyed(course, tmp_path):
    ini = "[pytest]\npythonpath = .\naddopts = -p planted\n"
    files = {
        "ada.py": course[1],
        "pytest.ini": ini,
        "planted.py": MARKER.format(str(tmp_path / "ran")),
    }
    work = write(tmp_path / "work", files)
    done, _ = run_pytest(course[0], work / "ada.py", cwd=tmp_path)
    assert done.returncode == 0
    assert not (tmp_path / "ran").exists()
    done, _ = run_pytest(course[0], work / "ada.py", "--hand-in", "ada.py", cwd=tmp_path)
    assert "equals sign" in done.stderr
