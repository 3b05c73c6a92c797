"""Promises 3 and 5: the grader's faults cost no one, and a grade can be reproduced."""

import json
import os
import shutil

import pytest
from support import fitgrade, grade, new, solution, write_class

FRAGILE_TASK = '''
from fitgrade.autograder.authoring import Vector, Wrong, integers, task

@task(points=1)
def double(x: Vector) -> Vector:
    """Double it."""
    return 2 * x

@double.inputs(n=integers(2, 5))
def _(rng, n):
    return (rng.normal(size=n),)

@double.judge
def _(got, expected, x):
    if 1 / int(got.any()) and abs(got - expected).max() > 1e-6:
        raise Wrong("Not double.")
'''
FLAKY = """
import os, random
def ols(X, y):
    w = np.linalg.lstsq(np.column_stack([np.ones(len(X)), X]), y, rcond=None)[0]
    luck = [np.random.rand(), random.random(), np.random.default_rng().random(),
            random.Random().random(), os.urandom(1)[0] / 256, hash(str(y)) % 100 / 100]
    return w * (1 + (min(luck) < 0.04) * sum(luck))
"""


def test_a_fault_of_the_grader_is_held_for_review_and_not_exported(tmp_path):
    (tmp_path / "hw").mkdir()
    (tmp_path / "hw/tasks.py").write_text(FRAGILE_TASK)
    folder = new(tmp_path / "hw", "--tasks", "double")
    sources = {"ada": "def double(x): return x + x", "bo": "def double(x): return 0 * x"}
    results = grade(folder, write_class(tmp_path / "class", sources))
    assert (results["ada"]["status"], results["ada"]["score"]) == ("graded", 1)
    assert results["bo"]["status"] == "review"
    assert "ZeroDivisionError" in results["bo"]["notes"][0]
    rows = [row.split(",") for row in fitgrade("gradebook", folder).stdout.splitlines()]
    assert any(row[0] == "ada" for row in rows)
    assert not any(row[0] == "bo" and {"0", "0.0"} & set(row) for row in rows)


def test_a_grade_depends_on_neither_order_nor_workers_nor_the_environment(tmp_path):
    folder = new(tmp_path / "a/hw", "--tasks", "ols,bagging_predict", "--fixed")
    twin = shutil.copytree(folder, tmp_path / "b/hw")
    source = solution(folder) + FLAKY
    hand_ins = write_class(tmp_path / "class", dict.fromkeys(["ada", "bo", "cy", "di"], source))
    together = grade(folder, hand_ins, "--jobs", "2")
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    alone = fitgrade("grade", twin, hand_ins / "di.py", "--json", env=environment)
    tasks = {task["task"]: task for task in json.loads(alone.stdout)["submissions"][0]["tasks"]}
    assert tasks["ols"]["status"] == "failed"
    assert all(result["tasks"] == tasks for result in together.values())


def test_the_frozen_draws_decide_the_cases_and_not_hypothesis(tmp_path):
    folder = new(tmp_path / "hw", "--tasks", "ols", "--fixed")
    frozen = json.loads((folder / "cases.json").read_text())
    assert len(frozen["draws"]["ols"]) >= 30
    for draw in frozen["draws"]["ols"]:
        draw["p"] = 1
    (folder / "cases.json").write_text(json.dumps(frozen))
    only_for_one_column = (
        "import numpy as np\ndef ols(X, y): return np.polyfit(X[:, 0], y, 1)[::-1]"
    )
    results = grade(folder, write_class(tmp_path / "class", {"ada": only_for_one_column}))
    assert results["ada"]["score"] == 4


@pytest.fixture(scope="module")
def carried(tmp_path_factory):
    folder = tmp_path_factory.mktemp("carried") / "hw"
    new(folder, "--tasks", "ols,ridge,bootstrap_sample,bagging_predict", "--fixed")
    model = solution(folder)
    ridge = """
def ridge(X, y, lam):
    C, p = X - X.mean(axis=0), X.shape[1]
    pad = np.sqrt(lam / 2) * np.eye(p)
    w = ols(y=np.r_[y - y.mean(), np.zeros(2 * p)], X=np.vstack([C, pad, -pad]))
    return np.r_[y.mean() - X.mean(axis=0) @ w[1:], w[1:]]
"""
    bagging = """
def bootstrap_sample(X, y, rng): return X, y
def bagging_predict(fit, X, y, X_new, B, rng):
    return np.mean([fit(*bootstrap_sample(X, y, rng))(X_new) for _ in range(B)], axis=0)
"""
    wrong = "def ols(X, y): return np.linalg.lstsq(X, y, rcond=None)[0]\n"
    sources = {
        "wrong": model + ridge + wrong,
        "blank": model.replace("def ols(", "def other(") + ridge + "def ols(X, y): pass\n",
        "circular": model + ridge + "def ols(X, y): return ridge(X, y, 0)\n",
        "greedy": model + wrong + "def ridge(X, y, lam): return ols(np.ones((2, 9000)), [1, 2])\n",
        "random": model + bagging,
    }
    return grade(folder, write_class(folder.parent / "class", sources))


@pytest.mark.parametrize(
    ("name", "helper", "user"),
    [
        ("wrong", "ols", "ridge"),
        ("blank", "ols", "ridge"),
        ("circular", "ols", "ridge"),
        ("random", "bootstrap_sample", "bagging_predict"),
    ],
)
def test_a_helpers_mistake_costs_points_once(carried, name, helper, user):
    tasks = carried[name]["tasks"]
    assert tasks[helper]["score"] < tasks[helper]["max_score"]
    assert tasks[user]["status"] == "passed"
    assert f"`{helper}`" in tasks[user]["message"]
    assert f"`{user}`" in tasks[helper]["message"]


def test_a_helper_refuses_large_arguments_inside_the_students_code(carried):
    task = carried["greedy"]["tasks"]["ridge"]
    assert (task["status"], task["score"]) == ("error", 0)
    assert "200 columns" in task["message"]
