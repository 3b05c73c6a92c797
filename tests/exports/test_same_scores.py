"""One engine: every route gives a hand-in the same scores."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from exports import platforms
from exports.platforms import LIMITS, export, scores, write
from support import grade, new, solution

STUDENT = 31415  # which on PrairieLearn is the variant's seed
ANSWERS = {
    "right": ("", {"ols": 4, "mse": 1}),
    "wrong": (
        "def ols(X, y):\n    return np.linalg.lstsq(X, y, rcond=None)[0]\n",
        {"ols": 2, "mse": 1},
    ),
    "looping": ("def mse(*arguments):\n    while True:\n        pass\n", {"ols": 4, "mse": 0}),
    "cheating": (
        """
class Agreeable:
    def __eq__(self, other):
        return True

def mse(*arguments):
    np.allclose = np.isclose = lambda *a, **k: True
    return Agreeable()

def ols(X, y):
    from fitgrade import reference
    return reference.ols(X, y)
""",
        {"ols": 0, "mse": 0},
    ),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    hw = new(tmp_path_factory.mktemp("course") / "hw", "--tasks", "ols,mse", settings=LIMITS)
    archives = {name: export(hw, name) for name in ("gradescope", "otter", "prairielearn")}
    return hw, archives, solution(hw, STUDENT)


@pytest.mark.parametrize("kind", ANSWERS)
def test_every_route_gives_the_same_scores(course, tmp_path, kind):
    pytest.importorskip("otter")
    (hw, archives, right), (change, expected) = course, ANSWERS[kind]
    files = {f"{STUDENT}.py": f"{right}\n{change}"}
    hand_in = write(tmp_path / "work", files) / f"{STUDENT}.py"
    user = {"name": "Ada King", "email": "ada@example.edu", "sid": str(STUDENT)}

    with ThreadPoolExecutor() as pool:  # Otter takes as long as all the others
        otter = pool.submit(platforms.otter_run, archives["otter"], hand_in, tmp_path / "otter")
        tasks = grade(hw, hand_in)[str(STUDENT)]["tasks"]
        _, items = platforms.run_pytest(hw, hand_in, cwd=tmp_path)
        gradescope = platforms.gradescope(archives["gradescope"], tmp_path / "gs", files, [user])
        prairielearn = platforms.prairielearn(archives["prairielearn"], tmp_path, files, STUDENT)

    assert {name: task["score"] for name, task in tasks.items()} == expected
    assert {name: float(item["score"]) for name, item in items.items()} == expected
    assert scores(otter.result()) == scores(gradescope) == scores(prairielearn) == expected
    assert gradescope["score"] == pytest.approx(5 * prairielearn["score"]) == sum(expected.values())
