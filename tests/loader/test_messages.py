"""What a student reads when an answer is missing, broken, against the rules or fails."""

import numpy as np
import pytest
from hand_ins import ADD, DOUBLE, STUB, markdown, notebook, program


def explained(code, **rules):
    loaded = program(code, **rules)
    with pytest.raises(BaseException) as caught:
        loaded.load("double")(np.arange(3.0))
    return loaded.explain(caught.value)


def answer(body):
    return f"import numpy as np, sys\ndef double(x):\n    {body}\n"


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ([STUB, markdown(DOUBLE)], "cell 2, which is a Markdown"),
        ([DOUBLE.replace("double", "Doubel")], "Doubel (cell 1, line 1)"),
        (["def outer():\n    def double(x): return 2 * x"], "inside outer"),
        (["# def double(x):\n#     return 2 * x"], "commented out"),
        ([f'"""\n{DOUBLE}"""'], "inside quotes"),
        (["from numpy import double"], "is imported"),
    ],
)
def test_a_missing_answer_is_located(cells, words):
    problem = program({"hw.ipynb": notebook(*cells)}).problem("double")
    assert (problem.status, problem.blank) == ("missing", False)
    assert words in problem.message


def test_a_stub_stays_blank_beside_its_statement_and_its_experiment():
    cells = markdown("`def double(x):` should return 2x"), STUB, "double = double(1)", "best = ..."
    loaded = program({"hw.ipynb": notebook(*cells)})
    assert loaded.problem("double").blank
    assert loaded.problem("best").blank


@pytest.mark.parametrize(
    ("broken", "line"),
    [
        ("def double(x)\n    return 2 * x\n", 3),
        ("def double(x):\n    return (2 * x\n", 4),
        ("def double(x):\n    '''Open.\n    return 2 * x\n", 4),
        ("def double(x):\n    y = x\n      return 2 * y\n", 5),
        ("def double(x):\n    y = x\nreturn 2 * y\n", 5),
        ("def double(x):\n    y = x\nz = y\n    return 2 * z\n", 6),
        ("def double(x):\n    break\n", 4),
        ("def double(x):\n    # to do\n", 3),
    ],
)
def test_a_syntax_error_costs_one_task(broken, line):
    loaded = program({"hw.ipynb": notebook(STUB, f"k = 1\n\n{broken}{ADD}")})
    problem = loaded.problem("double")
    assert problem.status == "error"
    assert f"cell 2, line {line}" in problem.message
    assert loaded.load("add")(1, 2) == 3
    assert program({"hw.ipynb": notebook(DOUBLE, broken)}).load("double")(4) == 8
    assert program({"hw.py": f"{DOUBLE}\n{broken}"}).problem("double").status == "error"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (answer("return x + np.ones(2)"), "shapes must match"),
        (answer("x -= x[:, None]"), ".ravel()"),
        (answer("c = x[:, None]; r = x - c; return np.ones((2, 2)) @ r"), ".ravel()"),
        (answer("return np.ones((2, 2)) @ x"), "missing .T"),
        (answer("return np.float(x)"), "Use float instead"),
        (answer("x[0] = x[:2]"), ".item()"),
        (answer("return np.linalg.inv(np.ones((2, 2)))"), "no inverse"),
        (answer("return x[3]"), "start at 0"),
        (answer("return x[3 / 2]"), "whole numbers"),
        (answer("return 1 if x else 0"), ".any()"),
        (answer("return 2 * x.sort()"), "no `return`"),
        (answer("return double(x)"), "calling itself"),
        (answer("sys.exit(1)"), "exit()"),
        (answer("return input()"), "never from input()"),
        (answer("return X"), "parameters instead"),
        (answer("import fitgrade"), "No module named 'fitgrade'"),
        ("def double(x, k): return k * x", "function's parameters"),
        (answer("return add(x, x)") + "def add(a, b): raise NotImplementedError", "not written"),
        (answer("return f(x)") + "def f(x) return x", "Syntax error in hw.py, line 4"),
        ("a = open('none')\nk = a.read()\n" + answer("return k"), "line 1 failed. FileNotFound"),
        ("T = {}\nT['k'] = 1 / 0\n" + answer("return T['k']"), "line 2 failed with ZeroDivision"),
        ("k = open('none')\ndef double(x, k=k): return k * x", "line 1 failed with FileNotFound"),
        ("from mine import f\n" + answer("return f(x)"), "If mine.py is yours"),
        ("from numpy import lstq\n" + answer("return lstq(x)"), "'lstq' from 'numpy'."),
        (DOUBLE + "import numba\n@numba.njit\n" + DOUBLE, "uses numba.njit"),
    ],
)
def test_an_error_is_explained(code, words):
    assert words in explained(code)[0]


def test_the_traceback_holds_only_the_students_lines():
    cells = "import numpy as np\ndef f(x):\n    return np.linalg.inv(x)", "double = lambda x: f(x)"
    assert explained({"hw.ipynb": notebook(*cells)})[1].splitlines() == [
        "cell 2, line 1",
        "    double = lambda x: f(x)",
        "cell 1, line 3, in f",
        "    return np.linalg.inv(x)",
    ]


@pytest.mark.parametrize(
    "body",
    [
        "import scipy.linalg; return scipy.linalg.norm(x)",
        "import importlib; return importlib.import_module('scipy').pi * x",
        "from scipy import stats\n    try: return stats.zscore(x)\n    except Exception: return x",
    ],
)
def test_using_another_package_names_the_rule(body):
    assert "allows only numpy" in explained(answer(body))[0]


@pytest.mark.parametrize(
    "body",
    [
        "return np.linalg.lstsq(x, x)",
        "from numpy.linalg import lstsq as fit; return fit(x, x)",
        "import numpy.linalg as la; return getattr(la, 'lstsq')(x, x)",
        "from numpy import linalg; return linalg.lstsq(x, x)",
        "from numpy.polynomial.polynomial import polyfit; return polyfit(x, x, 1)",
        "return np.polynomial.Polynomial.fit(x, x, 1)",
    ],
)
def test_a_forbidden_name_is_refused_under_any_alias(body):
    assert (
        "forbids" in explained(answer(body), forbid=["numpy.linalg.lstsq", "numpy.polynomial"])[0]
    )


def test_numpy_still_uses_what_is_forbidden():
    code = "from numpy import *\n" + answer("return polyfit(x, 2 * x, 1)[0] * x.max()")
    double = program(code, forbid=["numpy.linalg.lstsq"]).load("double")
    assert double(np.arange(3.0)) == pytest.approx(4)


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("best = 1\nbest = -2.5\nbest = ...\nbest = None", -2.5),
        ("best = np.array([[1, 2]], dtype=float)", [[1, 2]]),
        ("best: set = {'a', 'b'}", {"a", "b"}),
        ("other, best = 1, (np.float64(2), 1 / 4)", (2, 0.25)),
        ("best = 3\nbest = search()", 3),
    ],
)
def test_a_literal_is_read_without_running(code, value):
    assert program(code).literal("best") == value


@pytest.mark.parametrize("code", ["best = search()", "best = 9 ** 9 ** 9", "best = [1] * 10"])
def test_a_computed_value_is_not_a_literal(code):
    problem = program(code).problem("best")
    assert "not a plain value" in problem.message
    assert not problem.blank
