"""Recognises a known mistake from an answer's values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np

from .compare import Wrong, conform, distance, parts
from .session import Call
from .suite import Case, Mistake, Suite

SHARE = 0.75  # of the cases that are at issue, a mistake must explain this many

CHANGES_ARGUMENTS = Mistake(
    "changes_arguments",
    "Your result is right, but the function changes an argument, so the caller's data is "
    "different afterwards. `X -= ...`, `X[...] = ...`, `.sort()` and `shuffle` work in place: "
    "build a new array, or copy first.",
    credit=0.9,
)
IGNORES_RNG = Mistake(
    "ignores_rng",
    "Your random draws do not come from `rng`. The same generator state must give the same "
    "result, and another state another one: draw with the methods of `rng`, not with "
    "`np.random`, `random` or a seed of your own.",
)
KEEPS_STATE = Mistake(
    "keeps_state",
    "Your function is right the first time, but later calls depend on earlier ones. Look for a "
    "list or array that outlives the call: a default argument such as `chosen=[]`, or a global.",
)
_ROUNDED = "Your result is rounded. Return full precision, and round only when you print."
_TRANSPOSED = "Your result is transposed. Check which axis the statement puts first."
_SWAPPED = "The parts of your result are right, but not in the order that the statement gives."


def recognise(
    suite: Suite, calls: Sequence[Call], faults: Sequence[Wrong | None]
) -> Mistake | None:
    """The mistake that best explains the faults: by its outputs, or else by the judge's word."""
    best, best_share = None, 0.0
    if suite.samples and _right_in_another_order(suite, calls):
        return Mistake("swaps_results", _SWAPPED)
    for mistake in [*suite.mistakes, *(() if suite.samples else _slips(suite))]:
        share = _share_explained(suite, mistake, calls, faults)
        if share >= SHARE and share > best_share:
            best, best_share = mistake, share
        if best_share == 1:
            break
    if best:
        return best
    names = Counter(fault.mistake for fault in faults if fault)
    name, count = names.most_common(1)[0]
    return named(suite, name) if count >= SHARE * names.total() else None


def named(suite: Suite, name: str | None) -> Mistake | None:
    return next((mistake for mistake in suite.mistakes if mistake.name == name), None)


def _share_explained(
    suite: Suite, mistake: Mistake, calls: Sequence[Call], faults: Sequence[Wrong | None]
) -> float:
    """Of the cases that the answer or the mistake gets wrong, the share on which they agree."""
    if mistake.output is None:
        return 0.0
    hits = misses = 0
    # The answer's own faults come first: they rule out most mistakes after a few cases.
    for number in sorted(range(len(faults)), key=lambda number: faults[number] is None):
        case, output = suite.cases[number], mistake.output(number)
        if faults[number] is None:
            misses += output is None or suite.fault(case, Call(output)) is not None
        elif _resembles(calls[number], output, case, suite):
            hits += 1
        else:
            misses += 1
        if misses > (1 - SHARE) * max(len(faults) - faults.count(None), hits + misses):
            return 0.0
    return hits / (hits + misses)


def _resembles(call: Call, output: Any, case: Case, suite: Suite) -> bool:
    if call.error or output is None:
        return bool(call.error) and output is None
    try:
        gap = distance(conform(call.value, output), output, case.floor)
    except Wrong:
        return False
    if suite.samples:
        return True  # random values have only their shape in common
    # Another route to the same mistake may be less exact, but is still far nearer to it.
    apart = distance(case.expected, output, case.floor)
    return gap <= min(max(suite.accuracy, apart / 20), 300 * suite.accuracy)


def _right_in_another_order(suite: Suite, calls: Sequence[Call]) -> bool:
    like = suite.cases[0].expected
    if not isinstance(like, tuple) or len(like) > 4:
        return False
    if not all(isinstance(c.value, (list, tuple)) and len(c.value) == len(like) for c in calls):
        return False
    return any(
        not any(
            suite.fault(case, replace(call, value=[call.value[part] for part in order]))
            for case, call in zip(suite.cases, calls, strict=True)
        )
        for order in permutations(range(len(like)))
    )


def _slips(suite: Suite) -> list[Mistake]:
    """Mistakes that any task can have."""

    def altered(change: Callable[[Any], Any], number: int) -> Any:
        expected = suite.cases[number].expected
        return tuple(map(change, expected)) if isinstance(expected, tuple) else change(expected)

    def swapped(first: int, number: int) -> Any:
        order = list(suite.cases[number].expected)
        order[first - 1], order[first] = order[first], order[first - 1]
        return tuple(order)

    def rounded(digits: int, part: Any) -> Any:
        return np.asarray(part.round(digits))

    like = suite.cases[-1].expected
    if isinstance(like, list):
        return []
    slips = []
    if any(part.ndim == 2 for part in parts(like)):
        slips.append(Mistake("transposed", _TRANSPOSED, output=partial(altered, np.transpose)))
    if isinstance(like, tuple):
        outputs = [partial(swapped, first) for first in range(len(like))]
        slips += [Mistake("swaps_results", _SWAPPED, output=output) for output in outputs]
    if all(part.dtype.kind == "f" for part in parts(like)):
        outputs = [partial(altered, partial(rounded, digits)) for digits in (2, 3, 4, 5, 6, 8, 1)]
        slips += [Mistake("rounds_result", _ROUNDED, output=output) for output in outputs]
    return slips
