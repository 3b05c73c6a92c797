"""Damaged hand-ins never crash the reader or the loader. FUZZ_EXAMPLES makes the run longer."""

import contextlib
import os

from hand_ins import ADD, DOUBLE, STUB, TASKS, notebook, program, zipped
from hypothesis import given, settings
from hypothesis import strategies as st

from fitgrade.autograder.runtime.source import Unreadable

fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)),
    derandomize=True,
    deadline=None,
    database=None,
)
DEBRIS = [
    *"()[]{}'\"\\#@%!?:=,.*\t\0\x0c\u00a0é",
    *("\n", "\n    ", "\n ", '"""', "'''", "k", "f", "add", "best", "f(k)", "k = ", "k += 1"),
    *("def ", "def f(x):", "class f:", "if k:", "else:", "try:", "except:", "for k in f:", "del "),
    *("return ", "lambda: ", "global k", "import ", "from u import ", "import u", "add = ", "1"),
    *("best = ", "\nk = f\n", "\nf = f(f)\n", "\nk.pop()\n", "with f as k:", "%time ", ADD),
]
debris = st.lists(st.sampled_from(DEBRIS), max_size=25).map("".join)


def survey(loaded):
    for task in TASKS:
        problem = loaded.problem(task)
        assert problem is None or problem.message
        assert loaded.calls(task) <= TASKS.keys()


@fuzz
@given(debris, debris, debris)
def test_debris_in_other_cells_never_costs_an_answer(above, below, module):
    uses_all = "def add(a, b):\n    return k, f, u"
    loaded = program({"hw.ipynb": notebook(above, DOUBLE, uses_all, below), "u.py": module})
    survey(loaded)
    assert loaded.load("double")(4) == 8


@fuzz
@given(
    st.sampled_from([notebook(STUB, ADD).encode(), zipped({"hw.py": ADD}), ADD.encode()]),
    st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=4),
)
def test_damaged_bytes_are_read_or_refused(data, edits):
    damaged = bytearray(data)
    for position, byte in edits:
        damaged[position % len(damaged)] = byte
    with contextlib.suppress(Unreadable):
        survey(program({"hw.py": bytes(damaged)}))


def test_long_chains_and_many_errors_need_no_deep_recursion():
    chain = "k0 = 2\n" + "".join(f"k{i + 1} = k{i}\n" for i in range(2000))
    errors = "def f(:\n    '''\nx = (\n" * 500
    loaded = program(chain + "def double(x): return k2000 * x\n" + errors)
    assert loaded.load("double")(4) == 8
