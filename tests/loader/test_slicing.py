"""Whatever surrounds it, `double` loads, is right, and runs no experiment."""

# ruff: noqa: E501  (one case a line)
import builtins
import sys

import pytest
from hand_ins import ADD, DOUBLE, STUB, notebook, program

USES_K = "def double(x):\n    return k * x\n"
USES_TABLE = "def double(x):\n    return TABLE['k'] * x\n"
USES_HELPER = "def double(x):\n    return twice(x)\n"
TWICE = "def twice(x):\n    return 2 * x\n"
USES_NP = "def double(x):\n    return np.add(x, x)\n"
SLOW = "def slow(*args):\n    for _ in range(2):\n        print('experiment')\n    return 7\n"

SURROUNDINGS = {
    "result": [DOUBLE, "double = double(3)"],
    "library object": [DOUBLE, "from sklearn.linear_model import Ridge\ndouble = Ridge()"],
    "library import": [DOUBLE, "from numpy import double"],
    "library star": [DOUBLE, "from numpy import *"],
    "stub below": [DOUBLE, STUB, "def double(x):\n    pass", "def double(x): ..."],
    "redefined": ["def double(x):\n    return x", DOUBLE],
    "other arity below": [DOUBLE, "double = lambda a, b: 0"],
    "raise below return": [DOUBLE + "    raise NotImplementedError"],
    "lambda": [STUB, "double = lambda x: 2 * x"],
    "partial": ["from functools import partial", ADD, "def f(x, k): return k * x",
                "double = partial(f, k=2)"],
    "partial in an experiment": [DOUBLE, "import functools\ndouble = functools.partial(double, x=1)"],
    "alias": [STUB, TWICE, "double = twice"],
    "factory": ["def make(k):\n    return lambda x: k * x", "double = make(2)"],
    "wrapped": ["import numpy as np", DOUBLE, "double = np.vectorize(double)"],
    "decorated": ["def twice(f):\n    return lambda x: 2 * f(x)", "@twice\ndef double(x): return x"],
    "decorator below": ["@twice\ndef double(x): return x", "def twice(f): return lambda x: 2 * f(x)"],
    "under if": [SLOW, ADD, "if True:\n    def double(x): return 2 * x\n    slow(add(1, 2))"],
    "branch not taken": [DOUBLE, "if False:\n    def double(x): return 0"],
    "under try": ["try:\n    from fast import double\nexcept ImportError:\n    " + "def double(x): return 2 * x"],
    "main block": [SLOW, DOUBLE, "if __name__ == '__main__':\n    slow()\n    double = lambda x: 0"],
    "import in main block": [USES_NP, "if __name__ == '__main__':\n    import numpy as np\n    print(1)"],
    "earlier version": ["def double(x): return x", "old = double", "def double(x): return 2 * old(x)"],
    "colab": ["from google.colab import drive\ndrive.mount('/x')\nimport seaborn, scipy, numpy as np", USES_NP],
    "magics": ["!pip install x\n%matplotlib inline\nfiles = !ls\nlen?\nimport numpy as np", "%%time\n" + USES_NP],
    "continuation": ["%time k = 2\ndef double(x):\n    y = (k * x\n% 100)\n    z = (y\n!= 0)\n    return y * z"],
    "magic inside": ["def double(x):\n    !echo it's (\n    return 2 * x"],
    "foreign cell": ["k = 2", USES_K, "%%bash\nk=3"],
    "writefile": ["%%writefile utils.py\n" + TWICE, "from utils import twice", USES_HELPER],
    "hazards": ["open('none')\ninput()\nimport sys\nsys.exit()\nassert 0\nwhile True: pass", DOUBLE],
    "checker": ["from check import check", DOUBLE, "check('double')\ngrader.check('q1')"],
    "constant below": [USES_K, "k = 2"],
    "constant corrected": ["k = 1", USES_K, "k = 2\nprint(k)"],
    "constant derived": ["a = 1\nk = a + 1\na = 5", USES_K],
    "augmented": ["k = 1\nk += 1", USES_K],
    "filled by loop": ["k = 0\nfor i in range(2):\n    k += 1", USES_K],
    "reused by loop": ["k = 2", USES_K, "for k in range(9):\n    print(k)"],
    "reused by loop above": ["k = 2", "for k in range(9):\n    print(k)", USES_K],
    "reused by experiment": [SLOW, "k = 2", USES_K, "k = 5\nk += 1\nslow(k)"],
    "reused for a result": [SLOW, "k = 2", USES_K, "k = slow(double(1))"],
    "reused for a long result": [SLOW, "k = 2", USES_K, "k = slow()"],
    "reused for noise": ["import numpy as np\nk = 2", "k = np.random.normal(size=3)", USES_K],
    "reused for an array": ["import numpy as np\nk = 2", USES_K, "k = np.linspace(0, 1, 5)"],
    "deleted": ["k = 2", USES_K, "del k"],
    "unpacked": ["k, j = 2, 3", USES_K],
    "module reused": ["import numpy as np", USES_NP, "for np in range(3): pass"],
    "helper reused": [TWICE, USES_HELPER, "twice = twice(3)"],
    "helper reused above": [TWICE, "twice = [1, 2]", USES_HELPER],
    "helper corrected": ["def twice(x): return x", USES_HELPER, TWICE],
    "helper of another task": [TWICE, USES_HELPER, "def twice(a, b): return 0"],
    "builtin reused": ["def double(x): return sum([x, x])", "sum = 0"],
    "star": ["from numpy import *\nfrom torch import *", "def double(x): return multiply(x, 2)"],
    "pylab": ["from pylab import *", "def double(x):\n    plot(x)\n    return multiply(x, 2)"],
    "item": ["TABLE = {}\nTABLE['k'] = 2", USES_TABLE],
    "method": ["TABLE = {}", USES_TABLE, "TABLE.update(k=2)"],
    "cells swapped": ["TABLE.update(k=2)", "TABLE = {}", USES_TABLE],
    "register": ["TABLE = {}\ndef register(v): TABLE['k'] = v\nregister(2)", USES_TABLE],
    "register decorator": ["ALL = []\ndef keep(f):\n    ALL.append(f)\n    return f", "@keep\n" + TWICE,
                           "def double(x): return ALL[0](x)"],
    "fill": ["TABLE = {}\ndef fill(t): t['k'] = 2\nfill(TABLE)", USES_TABLE],
    "global": ["def setup():\n    global k\n    k = 2\nsetup()", USES_K],
    "global over None": ["k = None\ndef setup():\n    global k\n    k = 2", USES_K, "setup()"],
    "filled by an answer": [ADD, "TABLE = {}\nTABLE['k'] = add(1, 1)", USES_TABLE],
    "made by an answer": [ADD, "k = add(1, 1)", USES_K],
    "passed to experiment": [SLOW, "TABLE = {'k': 2}", USES_TABLE, "slow(TABLE)\nr = slow(double)"],
    "result stored": [SLOW, "TABLE = {'k': 2}", USES_TABLE, "r = slow(double)\nTABLE['r'] = r"],
    "log": [SLOW, "log = []\ndef double(x):\n    log.append(x)\n    return 2 * x", "slow(double(1))\nlog.append(slow(double))"],
    "unread result": [SLOW, "def double(x):\n    if x is None: return r\n    return 2 * x", "r = slow(double)"],
    "endless change": ["k = 2", USES_K, "while True:\n    k += 1"],
    "attribute of the same name": [SLOW, "real = slow()", "def double(x): return 2 * x.real"],
    "annotations": ["from __future__ import annotations", "def double(x: Gone) -> pd.Series: return 2 * x"],
    "dataclass": ["from dataclasses import dataclass\nfrom typing import ClassVar",
                  "@dataclass\nclass C:\n    j: ClassVar[int] = 1\n    k: int = 2", "def double(x): return C(2).k * x"],
    "recursion limit": ["import sys\nsys.setrecursionlimit(sys.getrecursionlimit())", DOUBLE],
    "fallback": ["try:\n    from numba import njit\nexcept ImportError:\n    njit = lambda f: f", "@njit\n" + DOUBLE],
    "flag": ["try:\n    import numba\n    k = 3\nexcept ImportError:\n    k = 2", USES_K],
    "complaint": ["try:\n    import scipy\n    import numpy as np\nexcept ImportError:\n    pass", USES_NP],
    "python 2": ["print 'hello'\nk = 2\nx\u00a0= 1", USES_K],
    "no-break spaces": ["def double(x):\n\u00a0\u00a0\u00a0\u00a0return 2 * x"],
    "indented cell": ["  def double(x):\n      return 2 * x"],
    "open bracket above": ["print(f(1)\nk = 2\n" + USES_K],
    "open string above": ['def add(a, b):\n    """Sum.\n    return 1\ndef double(x):\n    """Two."""\n    return 2 * x'],
    "next function indented": [DOUBLE + " def add(a, b):\n    return a +"],
    "old version in quotes": [DOUBLE + '"""\ndef double(x):\n    return 0\n"""\nprint "x"'],
    "shared generator": ["import numpy as np\nrng = np.random.default_rng(0)", "def double(x): return 2 * x + 0 * rng.normal()",
                         "for i in range(3):\n    rng.shuffle([1])\n    print(i)"],
    "cache": ["C = {}\ndef twice(x):\n    C[x] = 2 * x\n    return C[x]", USES_HELPER, "for i in range(3):\n    twice(i)\n    print(i)"],
    "submodules": ["import wsgiref.util\nimport wsgiref", "def double(x): return wsgiref.util and wsgiref.headers and 2 * x",
                   "import wsgiref.headers"],
    "stray indent below": [DOUBLE + "  print(double(1))"],
    "walrus": ["if (k := 2) > 1: pass", USES_K],
    "two aliases": [TWICE, "double, other = twice, None"],
    "second name": ["TABLE = {}\nU = TABLE\nU['k'] = 2", USES_TABLE],
    "first name": ["U = {}\nTABLE = U\nU['k'] = 2", USES_TABLE],
    "second name reused": [SLOW, "TABLE = {'k': 2}\nU = TABLE\nU = {}\nU['k'] = slow()", USES_TABLE],
    "second name for a number": [SLOW, "k = 2\nj = k\nj += slow()", USES_K],
    "chained": ["U = TABLE = {}\nU.update(k=2)", USES_TABLE],
    "loop variable": ["TABLE = {}\nfor each in [TABLE]:\n    each['k'] = 2", USES_TABLE],
    "comprehension variable": ["TABLE = {}\n_ = [each.update(k=2) for each in [TABLE]]", USES_TABLE],
    "held": ["TABLE = {}\nALL = []\nALL.append(TABLE)\nALL[0]['k'] = 2", USES_TABLE],
    "view": ["import numpy as np\nk = np.zeros(1)\nv = k[:]\nv += 2", USES_K],
    "bound method": ["TABLE = {}\nput = TABLE.update\nput(k=2)", USES_TABLE],
    "second name in a helper": ["TABLE = {}\ndef fill(t):\n    u = t\n    u['k'] = 2\nfill(TABLE)", USES_TABLE],
    "closure": ["def make():\n    box = []\n    return box.append, box.copy\nput, get = make()\nput(2)", "def double(x): return get()[0] * x"],
    "nested change": ["L = [2, 3]\nstr(L.pop())\nk = L[-1]", USES_K],
    "nested walrus": ["str(k := 2)", USES_K],
    "iterator": ["it = iter([1, 2])\nnext(it)\nk = next(it)", USES_K],
    "own method": ["class C:\n    def set(self): self.k = 2\nc = C()\nr = c.set()\nk = c.k", USES_K],
    "constructor": ["TABLE = {}\nclass C:\n    def __init__(self, k): TABLE['k'] = k\nC(2)", USES_TABLE],
    "subclass": ["TABLE = {}\nclass C:\n    def __init_subclass__(cls): TABLE['k'] = 2\nclass D(C): pass", USES_TABLE],
    "held by an object": ["import types\nU = {}\nc = types.SimpleNamespace(t=U)\nU['k'] = 2\nk = c.t['k']", USES_K],
    "returned": ["TABLE = {}\ndef table(): return TABLE\nU = table()\nU['k'] = 2", USES_TABLE],
    "copied": [SLOW, "TABLE = {'k': 2}", USES_TABLE, "U = TABLE.copy()\nU['k'] = slow()"],
    "helper's second name": ["TABLE = {}\nput = lambda v: TABLE.update(k=v)\nkeep = put\nkeep(2)", USES_TABLE],
    "callable object": ["TABLE = {}\nclass C:\n    def __call__(self, k): TABLE['k'] = k\nc = C()\nc(2)", USES_TABLE],
    "method passed on": ["L = []\nlist(map(L.append, [2]))\nk = L[0]", USES_K],
    "held in results": [SLOW, "TABLE = {'k': 2}", USES_TABLE, "results = [TABLE]\nresults.append(slow())"],
    "changed in its holder": ["TABLE = {}\nALL = {'t': TABLE}\nALL['t']['k'] = 2", USES_TABLE],
    "set by text": ["globals().update(k=2)", USES_K],
    "read by text": [TWICE, "def double(x): return globals()['twice'](x)"],
    "precision": ["from decimal import getcontext\nimport decimal\ngetcontext().Emax = 999_998", "def double(x): return (10**6 - decimal.getcontext().Emax) * x"],
    "draft below": [DOUBLE, "def double(x):\n    y = x\n    raise NotImplementedError", "def double(x):\n    y = ...\n    return y"],
    "failing decorator below": [DOUBLE, "@gone\ndef double(x): return 0"],
    "waiting version above": ["@late\ndef double(x): return 0", "@(lambda f: f)\n" + DOUBLE, "def late(f): return f"],
    "data as a default": ["data = open('none')", "def double(x=data, k=2): return k * x"],
    "timeit": [DOUBLE, "%%timeit\ndef double(x): return 0"],
    "exported magic": ["get_ipython().run_cell_magic('time', '', 'j = 1\\nk = 2 * j')", USES_K],
    "pylab magic": ["%pylab inline", "def double(x): return multiply(x, 2)"],
    "prompts": [">>> def double(x):\n...     return 2 * x"],
    "tabs among spaces": ["def double(x):\n    y = 2 * x\n\treturn y"],
    "plots": ["import matplotlib.pyplot as plt\nfrom tqdm.auto import tqdm, trange\nimport tqdm as t", """
def double(x):
    fig, (a, b, c) = plt.subplots(1, 3)
    fig, axes = plt.subplots(2, 2, figsize=(3, 4))
    axes[0, 1].plot(x)
    for ax in axes.flat:
        line, = ax.plot(x)
    n, bins, _ = plt.hist(x)
    plt.rcParams['a'] = 1
    with tqdm(total=3) as bar:
        bar.update(1)
        bar.set_postfix(a=1)
    display(plt.show())
    return sum(x for _ in tqdm([1])) + sum(x for _ in trange(1) for _ in t.tqdm([1]))"""],
}  # fmt: skip


@pytest.fixture
def printed(monkeypatch):
    lines = []
    monkeypatch.setattr(builtins, "print", lambda *values: lines.append(values))
    return lines


@pytest.mark.parametrize("name", SURROUNDINGS)
def test_the_answer_loads_without_the_experiments(name, printed):
    cells = SURROUNDINGS[name]
    forms = [{"hw.ipynb": notebook(*cells)}]
    if name not in ("foreign cell", "writefile", "timeit"):
        forms.append({"hw.py": "\n".join(cells)})
    for files in forms:
        loaded = program(files)
        assert loaded.problem("double") is None
        assert loaded.load("double")(4) == 8
    assert printed == []


@pytest.mark.parametrize(
    "files",
    [
        {"hw.py": "import utils\ndef double(x): return utils.twice(x)"},
        {"hw.py": "from utils import *\n" + USES_HELPER},
        {"hw.py": "from .utils import twice\n" + USES_HELPER},
        {"hw.py": STUB + "from utils import twice as double"},
        {"hw.py": STUB + "import utils\ndouble = utils.twice"},
        {"hw.py": "from lib.more import twice\n" + USES_HELPER, "lib/more.py": TWICE},
        {"hw.py": "import lib.more\ndef double(x): return lib.more.twice(x)", "lib/more.py": TWICE},
        {"hw.py": "from lib import more\ndef double(x): return more.twice(x)", "lib/more.py": TWICE},
        {"hw.py": "from more import twice\n" + USES_HELPER, "more (1).py": TWICE},
        {"hw.py": "from a import *\n" + USES_K, "a.py": "from b import *", "b.py": "from a import *\nk = 2"},
        {"hw.py": "import a\na.k = 2\ndef double(x): return a.f(x)", "a.py": "k = 1\nf = lambda x: k * x"},
        {"hw.py": "import a\na.setup()\ndef double(x): return a.k * x", "a.py": "k = 1\ndef setup():\n global k\n k = 2"},
        {"hw.py": "import utils\nutils.slow()\ndef double(x): return utils.twice(x)"},
        {"hw.py": "from a import fill\nTABLE = {}\nfill(TABLE)\n" + USES_TABLE, "a.py": "def fill(t): t['k'] = 2"},
        {"hw.py": "from lib.a import double", "lib/a.py": "from . import k\n" + USES_K, "lib/__init__.py": "k = 2"},
        {"hw.py": "from a import TABLE\nTABLE['k'] = 2\nfrom b import double", "a.py": "TABLE = {}", "b.py": "from a import TABLE\n" + USES_TABLE},
        {"hw.ipynb": notebook("%run utils.py", USES_HELPER)},
    ],
)  # fmt: skip
def test_own_modules_are_sliced_too(files, printed):
    assert program({"utils.py": SLOW + "slow()\n" + TWICE, **files}).load("double")(4) == 8
    assert printed == []


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no CPU timer")
@pytest.mark.parametrize(
    "cells",
    [
        ["TABLE = {'k': 2}", USES_TABLE, "for i in range(10**12):\n    TABLE['k'] = i"],
        ["TABLE = {'k': 2}", "while TABLE:\n    TABLE.update(k=0)", USES_TABLE],
        ["k = 2", USES_K, "def search():\n    while True: pass\nK = search()\nk += K"],
        ["TABLE = {'k': 0}\nfor i in range(10**6):\n    TABLE['k'] = 2", USES_TABLE],
        [USES_K, "k = max(2 for _ in range(10**6))"],
    ],
)
def test_a_slow_statement_is_dropped_unless_it_is_set_up(cells, monkeypatch):
    monkeypatch.setattr("fitgrade.autograder.runtime.loader.program.PATIENCE", 0.01)
    assert program("\n".join(cells)).load("double")(4) == 8


def test_helpers_replace_a_task_in_every_file():
    loaded = program(
        {
            "hw.py": "import utils\nfrom utils import add\ndef double(x): return utils.twice(x)",
            "utils.py": "def add(a, b): return 0\ndef twice(x): return add(x, x)",
        }
    )
    assert loaded.calls("double") == {"add"}
    assert loaded.load("double")(4) == 0
    assert loaded.load("double", {"add": lambda a, b: a + b})(4) == 8


def test_a_result_does_not_replace_the_task_that_another_calls():
    loaded = program(
        ADD + "add = add(1, 2)\nfrom numpy import subtract as add\ndouble = lambda x: add(x, x)"
    )
    assert loaded.load("double")(4) == 8


def test_each_load_is_fresh():
    loaded = program("seen = []\ndef double(x):\n    seen.append(x)\n    return len(seen)")
    assert [loaded.load("double")(0), loaded.load("double")(0)] == [1, 1]


def test_code_added_to_one_of_the_kits_own_cells_counts():
    experiment = "if check.ready('add'):\n    print(1)\n\n"
    cells = [experiment, experiment + "k = 2", "check('add')\ndef double(x): return k * x"]
    assert program({"hw.ipynb": notebook(*cells)}).load("double")(4) == 8
