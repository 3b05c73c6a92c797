"""The checks under plain pytest and Hypothesis, for the notebook hw.ipynb in the current folder."""

import json
from contextlib import suppress
from pathlib import Path

import checks
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.strategies import integers

TASKS = [name.removeprefix("check_") for name in vars(checks) if name.startswith("check_")]


@pytest.fixture(scope="session")
def answers():
    names = {}
    for cell in json.loads(Path("hw.ipynb").read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            with suppress(Exception):  # a broken cell costs only its own task
                exec("".join(cell["source"]), names)
    return names


@pytest.mark.parametrize("task", TASKS)
@settings(max_examples=checks.CASES, deadline=None, derandomize=True)
@given(seed=integers(0, 2**32), n=integers(*checks.ROWS), p=integers(*checks.COLUMNS))
def test(answers, task, seed, n, p):
    getattr(checks, f"check_{task}")(answers[task], np.random.default_rng(seed), n, p)
