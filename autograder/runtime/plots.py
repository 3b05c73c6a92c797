"""Chooses a plot for a failed public case, where one says more than the numbers."""

from __future__ import annotations

import numpy as np

from .compare import Wrong, conform, distance, parts
from .result import Plot
from .session import Call
from .suite import Case

FEWEST, MOST = 6, 120  # points in a plot
SURPRISE = 4  # standard deviations, past which a count is not chance


def values_plot(case: Case, call: Call) -> Plot | None:
    """The worst part of a long result, entry by entry."""
    try:
        pairs = zip(parts(conform(call.value, case.expected)), parts(case.expected), strict=True)
        number, (got, expected) = max(enumerate(pairs), key=lambda pair: distance(*pair[1]))
    except (Wrong, ValueError):
        return None
    if expected.dtype.kind != "f" or not FEWEST <= expected.size <= MOST:
        return None
    if not 0.02 < distance(got, expected) < np.inf:  # smaller gaps would not show
        return None
    what = "the result" if isinstance(case.expected, np.ndarray) else f"part {number + 1}"
    order = ", column after column" if expected.ndim == 2 else ""
    return Plot(
        f"Each entry of {what}{order}.", got.T.ravel().tolist(), expected.T.ravel().tolist()
    )


def draws_plot(sample: Case, call: Call) -> Plot | None:
    """How often each row was drawn in the distribution test, if that is what is uneven."""
    vectors = [a for a in sample.arguments if isinstance(a, np.ndarray) and a.ndim == 1]
    try:
        if call.recorded:
            where, drawn = "was drawn", np.ravel(call.recorded[-1])
        else:
            results = [parts(conform(value, sample.expected)) for value in call.value]
            is_all = len(results[0][-1]) == len(vectors[0]) if vectors else False
            where = "was drawn" if is_all else "was in the last part of the result"
            drawn = np.concatenate([result[-1].ravel() for result in results])
        rows = vectors[0] if vectors else np.unique(np.concatenate(parts(sample.expected)))
        counts = (drawn[:, None] == rows).sum(axis=0)
    except (Wrong, ValueError, TypeError, LookupError):  # not the shapes of a resampling task
        return None
    if counts.sum() != drawn.size or not 1 < len(rows) <= MOST:
        return None
    even = float(counts.mean())
    if np.abs(counts - even).max() <= SURPRISE * even**0.5:
        return None
    caption = f"How often each row {where}, in a test on {len(rows)} rows."
    return Plot(caption, counts.astype(float).tolist(), [even] * len(rows))
