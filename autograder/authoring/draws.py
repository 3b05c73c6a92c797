"""Where Hypothesis comes in: it draws the parameters of cases, and shrinks them."""

import os
import random
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import hypothesis
from hypothesis import strategies
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import NoSuchExample

CASES = 32
MAX_SHRINK_CALLS = 60

Draw = dict[str, Any]
Strategies = Mapping[str, strategies.SearchStrategy[Any]]


def draw_cases(parameters: Strategies, key: str) -> list[Draw]:
    """The parameters of each case, the simplest first.

    Each parameter is drawn by itself and its distinct values are dealt out evenly. Drawn
    together, Hypothesis repeats itself, and a rare edge could be missing from all cases.
    """
    columns: dict[str, list[Any]] = {}
    dealt: list[list[int]] = []
    for name, strategy in parameters.items():
        values = _distinct_values(strategy, f"{key} {name}")
        dealt.append(_deal(len(values), dealt, random.Random(f"{key} {name}")))
        columns[name] = [values[position] for position in dealt[-1]]
    return [{name: columns[name][case] for name in columns} for case in range(CASES)]


def shrink(parameters: Strategies, fails: Callable[[Draw], bool]) -> Draw | None:
    """The simplest failing parameters that Hypothesis finds within its budget."""
    tried: dict[str, bool] = {}

    def fails_within_budget(draw: Draw) -> bool:
        if repr(draw) not in tried and len(tried) < MAX_SHRINK_CALLS:
            tried[repr(draw)] = fails(draw)
        return tried.get(repr(draw), False)

    try:
        return hypothesis.find(
            strategies.fixed_dictionaries(dict(parameters)),
            fails_within_budget,
            settings=_settings(hypothesis.Phase.shrink),
            random=random.Random(0),
        )
    except NoSuchExample:
        return None


def _deal(count: int, earlier: list[list[int]], rng: random.Random) -> list[int]:
    """Which of `count` values each case gets, so that few pairs with earlier parameters repeat.

    Many faults show only where two values meet, such as a small scale and a high degree.
    """
    left = [case % count for case in range(1, CASES)]
    rng.shuffle(left)
    hand = [0]
    for case in range(1, CASES):
        met = Counter(
            hand[i] for column in earlier for i in range(case) if column[i] == column[case]
        )
        hand.append(min(left, key=met.__getitem__))
        left.remove(hand[-1])
    return hand


def _distinct_values(strategy: strategies.SearchStrategy[Any], key: str) -> list[Any]:
    values: list[Any] = []

    @hypothesis.seed(key)
    @_settings()
    @hypothesis.given(strategy)
    def collect(value: Any) -> None:
        if value not in values:
            values.append(value)

    collect()
    return values


@cache
def _settings(*phases: hypothesis.Phase) -> hypothesis.settings:
    set_hypothesis_home_dir(os.devnull)  # or it leaves a cache in the working folder
    return hypothesis.settings(
        max_examples=CASES,
        phases=[hypothesis.Phase.generate, *phases],
        database=None,
        deadline=None,
        derandomize=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
