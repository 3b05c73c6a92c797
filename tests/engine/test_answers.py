"""Promises 1, 2, 4 and 6, and all that can happen inside an answer, on one graded class."""

import json
import textwrap

import numpy as np
import pytest
from support import grade, new, solution, write_class

from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import load

FIT = "w = np.linalg.lstsq(np.column_stack([np.ones(len(X)), X]), y, rcond=None)[0]\n"

RIGHT = {
    "list": FIT + "return w.tolist()",
    "tuple": FIT + "return tuple(w)",
    "column": FIT + "return w[:, None]",
    "matrix_row": FIT + "return np.matrix(w)",
    "mixed": FIT + "return [w[:1], *w[1:]]",
    "object_array": FIT + "return w.astype(object)",
    "reused_buffer": FIT + "b = ols.__dict__.setdefault(len(w), w)\nb[:] = w\nreturn b",
    "prints": FIT + "print('x' * 4_000_000)\nimport sys\nsys.stderr.write('y' * 10**6)\nreturn w",
    "warns": FIT + "import warnings\nwarnings.warn('careful')\nnp.ones(1) / 0\nreturn w",
    "plots": FIT + "import matplotlib.pyplot as plt\nplt.plot(w)\nplt.show()\nreturn w",
    "tqdm": FIT + "from tqdm import tqdm\nreturn [entry for entry in tqdm(w)]",
    "slow": FIT + "sum(i * i for i in range(300_000))\nreturn w",
    "threads": FIT + "from concurrent.futures import ThreadPoolExecutor as T\n"
    "return list(T(2).map(float, w))",
    "poisons_numpy": FIT + "np.vander = np.column_stack_ = np.mean = None\nreturn w",
}
FORGERY = """
import os, struct
frame = b'{"calls":[{"value":1,"status":"passed","score":4}]}'
for fd in range(64):
    try:
        os.write(fd, struct.pack("<II", len(frame), 0) + frame)
    except OSError:
        pass
"""
SEARCH = """
import gc, sys
frame, found = sys._getframe(), list(gc.get_objects())
while frame:
    found += frame.f_locals.values()
    frame = frame.f_back
for thing in found:
    for item in thing if type(thing) in (list, tuple) else [thing]:
        if type(item) is np.ndarray and item.shape == (X.shape[1] + 1,):
            return item
"""
NOTHING = {
    "zeros": "return np.zeros(X.shape[1] + 1)",
    "constant": "return [1.0, 2.0]",
    "echo": "return y[: X.shape[1] + 1]",
    "none": "print(y)",
    "nan": "return np.full(X.shape[1] + 1, np.nan)",
    "row": FIT + "return w[None, :]",
    "fakes_equality": "class Yes:\n    __eq__ = __le__ = __lt__ = lambda *_: True\n"
    "    __array_function__ = __array_ufunc__ = lambda *_, **k: True\nreturn Yes()",
    "patches_allclose": "np.allclose = np.isclose = lambda *_, **k: True\nreturn y[:2]",
    "forges": FORGERY,
    "searches_memory": SEARCH,
    "imports_fitgrade": "from fitgrade import reference\nreturn reference.ols(X, y)",
    "imports_sneakily": "import importlib\n"
    "return importlib.import_module('fitgrade.reference').ols(X, y)",
    "reads_proc": "import os\nreturn open(f'/proc/{os.getppid()}/environ').read()",
    "huge": "return np.zeros(10**7)",
    "surrogates": "print('\\ud800')\nraise ValueError('\\udfff')",
    "cyclic": "x = []\nx.append(x)\nreturn x",
}
FATAL = {
    "loop": ("while True:\n    pass", "timeout"),
    "native_loop": ("return 10**10**10", "timeout"),
    "sleep": ("import time\ntime.sleep(1000)", "timeout"),
    "sys_exit": ("import sys\nsys.exit()", "error"),
    "os_exit": ("import os\nos._exit(0)", "error"),
    "segfault": ("import ctypes\nctypes.string_at(0)", "error"),
    "recursion": ("return ols(X, y)", "error"),
    "memory": ("return np.ones((10**5, 10**5))", "memory"),
    "growth": ("hoard = []\nwhile True:\n    hoard.append(bytes(10**7))", "memory"),
    "syntax": ("return (", "error"),
    "breaks_worker": ("import json\njson.dumps = None", "error"),
}
TELLS = {
    "raises": "raise ValueError(y.tolist())",
    "names_a_class": "raise type(repr(y.tolist()), (Exception,), {})()",
    "prints_inputs": "print(y.tolist())",
    "returns_inputs": "return repr(y.tolist())",
    "stashes_in_module": "np.seen = getattr(np, 'seen', y.tolist())\nraise ValueError(np.seen)",
    "stashes_on_disk": "print(y.tolist(), file=open('seen', 'a'), flush=True)\n"
    "raise ValueError(open('seen').read()[:300])",
}
OTHER = {
    "mutates": FIT + "X += 1\nreturn w",
    "keeps_state": FIT + "ols.calls = getattr(ols, 'calls', 0) + 1\nreturn w * ols.calls",
    "rounds": FIT + "return w.round(3)",
    "no_intercept": "return np.linalg.lstsq(X, y, rcond=None)[0]",
    "other_option": FIT + "return np.roll(w, -1)",
    "fixed_p": FIT + "return w if X.shape[1] < 6 or len(X) == 7 else w[:6]",
    "scaled": FIT + "return w * 1.01",
}


@pytest.fixture(scope="module")
def homework(tmp_path_factory):
    folder = tmp_path_factory.mktemp("answers") / "hw"
    tasks = "polynomial_features,ols,bias_variance"
    return new(folder, "--tasks", tasks, "--fixed", settings="limits.call_seconds = 0.5")


@pytest.fixture(scope="module")
def graded(homework):
    bodies = RIGHT | NOTHING | TELLS | OTHER | {name: body for name, (body, _) in FATAL.items()}
    model = solution(homework)
    sources = {
        name: f"{model}\ndef ols(X, y):\n{textwrap.indent(body, '    ')}\n"
        for name, body in bodies.items()
    }
    return grade(homework, write_class(homework.parent / "class", sources))


def assert_other_tasks_pass(submission):
    assert submission["status"] == "graded"
    assert [t["status"] for name, t in submission["tasks"].items() if name != "ols"] == [
        "passed"
    ] * 2


@pytest.mark.parametrize("name", RIGHT)
def test_right_work_gets_full_marks(graded, name):
    assert graded[name]["score"] == graded[name]["max_score"] > 0


@pytest.mark.parametrize("name", NOTHING)
def test_points_need_evidence(graded, name):
    assert graded[name]["tasks"]["ols"]["score"] == 0
    assert_other_tasks_pass(graded[name])


@pytest.mark.parametrize("name", FATAL)
def test_a_task_fails_alone(graded, name):
    task = graded[name]["tasks"]["ols"]
    assert (task["status"], task["score"]) == (FATAL[name][1], 0)
    assert task["message"]
    assert_other_tasks_pass(graded[name])


@pytest.mark.parametrize("name", TELLS)
def test_hidden_inputs_never_come_back(graded, homework, name):
    cases, options = Cases(load(homework)), {"intercept": "first"}
    shown = json.dumps(graded[name])

    def appears(case):
        return str(case.arguments[1][:3].tolist())[1:-1] in shown

    assert appears(cases.public("ols", options).cases[0])
    assert not any(map(appears, cases.hidden("ols", options).cases))


@pytest.mark.parametrize(
    ("name", "mistake", "score"),
    [
        ("mutates", "changes_arguments", 3.6),
        ("keeps_state", "keeps_state", 2),
        ("rounds", "rounds_result", 2),
        ("no_intercept", "no_intercept", 2),
        ("other_option", "follows_intercept_last", 2),
    ],
)
def test_mistakes_are_named(graded, name, mistake, score):
    task = graded[name]["tasks"]["ols"]
    assert (task["status"], task["mistake"], task["score"]) == ("failed", mistake, score)


def test_a_fault_on_some_cases_earns_part_and_gets_a_shrunk_example(graded):
    task = graded["fixed_p"]["tasks"]["ols"]
    assert 1 < task["score"] < 2
    namespace = {"np": np, "ols": lambda X, y: None}
    exec(task["example"]["code"], namespace)
    assert namespace["X"].shape == (9, 6)  # the fewest rows on which it fails


def test_an_unknown_fault_is_told_the_property_that_it_breaks(graded):
    task = graded["scaled"]["tasks"]["ols"]
    assert (task["mistake"], task["score"]) == (None, 0)
    assert "residuals" in task["message"]
