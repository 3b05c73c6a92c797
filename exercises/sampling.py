"""Judges for random tasks. They test what was drawn, never a particular stream of draws.

A right answer fails the tests of one task with a chance below 1e-9.
"""

import math
from itertools import pairwise

import numpy as np

from fitgrade.autograder.authoring import Inputs, Matrix, Rng, Vector, Wrong, close, tidy
from fitgrade.exercises.datasets import whole_numbers

FALSE_ALARM = 1e-10  # of one call of `plausible`
RESAMPLES = 500  # of ten rows, in a test of the bootstrap
PAIRS = 40  # resamples of two rows
DISTINCT_ROWS = (3_112, 3_400)  # summed over them; outside it with a chance below 1e-10


def labelled_rows(rng: Rng, n: int, p: int) -> tuple[Matrix, Vector]:
    """Rows that can be told apart by y alone, and are in no order."""
    X = tidy(rng.normal(2, 3, (n, p)))
    return X, tidy(rng.permutation(n) + rng.uniform(1.1, 1.9, n))


def repeating_rows(rng: Rng, n: int, p: int) -> tuple[Matrix, Vector]:
    """Rows that share their y, their X, or both."""
    X = whole_numbers(rng, n, p)
    y = whole_numbers(rng, n, 1)[:, 0]
    y[3], y[-1] = 0, 7
    return X, y


def ten_rows(rng: Rng) -> Inputs:
    return labelled_rows(rng, 10, 1)


def two_rows(rng: Rng) -> Inputs:
    """So few that an answer which avoids unlucky draws shows. They share their y."""
    return np.array([[rng.integers(2, 5)], [0.0]]), np.full(2, rng.integers(2, 9), float)


def plausible(counts: Vector, trials: int, chance: float) -> bool:
    """Whether each count could be binomial, by Chernoff's bound on both tails."""
    share = np.clip(counts / trials, 1e-12, 1 - 1e-12)
    divergence = share * np.log(share / chance) + (1 - share) * np.log((1 - share) / (1 - chance))
    return bool(trials * divergence.max() < math.log(2 * counts.size / FALSE_ALARM))


def _nearest(drawn: Matrix, values: Vector) -> Matrix:
    order = values.argsort(kind="stable")
    ordered = values[order]
    return order[(ordered[1:] + ordered[:-1]).searchsorted(2 * drawn)]


def positions(drawn: Matrix, values: Vector) -> Matrix:
    """Where each drawn value is among the distinct `values`."""
    found = _nearest(drawn, values)
    if not close(drawn, values[found], 1e-6):
        raise Wrong("Some of the values that you drew are not in the data.")
    return found


def paired_rows(Xs: Matrix, ys: Matrix, X: Matrix, y: Vector) -> Matrix:
    """Which original row each drawn row is. Of equal rows, it is always the same one."""
    if Xs.shape != (*ys.shape, X.shape[1]):
        raise Wrong("The drawn X and y do not have matching shapes.")
    # By y, and where that repeats by X, which is then whole: these sums are exact.
    weights = 16.0 ** -np.arange(4, X.shape[1] + 4)
    rows = _nearest(ys + Xs @ weights, y + X @ weights)
    if not (close(ys, y[rows], 1e-6) and close(Xs, X[rows], 1e-6)):
        positions(ys, y)
        raise Wrong("The rows of X are no longer with their own y.", "unpairs_rows")
    return rows


def resamples(drawn: Matrix, original: Vector, B: int) -> Vector:
    """Which of a callback's calls were the B resamples. One on the original data is left out."""
    n = len(original)
    if drawn.shape[1] != n:
        raise Wrong(f"A resample has {drawn.shape[1]} rows, not n = {n}.", "wrong_size")
    calls = np.arange(len(drawn))
    if len(drawn) == B + 1:
        calls = np.delete(calls, np.flatnonzero((drawn == original).all(axis=1))[:1])
    if len(calls) != B:
        name = "wrong_count" if abs(len(calls) - B) == 1 and len(calls) > 1 else None
        raise Wrong(f"The callback was called {len(drawn)} times, for B = {B}.", name)
    return calls


def check_bootstrap(rows: Matrix) -> None:
    """Test RESAMPLES resamples of ten rows, or PAIRS or more of two."""
    if rows.shape[1] == 10:
        _check_tens(rows)
    elif not plausible(np.sum(rows[:, 0] == rows[:, 1], keepdims=True), len(rows), 0.5):
        raise Wrong(
            "Half of the resamples of two rows should hold one row twice. "
            "Keep every resample, whatever it holds."
        )


def _check_tens(rows: Matrix) -> None:
    ordered = np.sort(rows, axis=1)
    distinct = len(rows) + np.count_nonzero(np.diff(ordered))
    counts = np.bincount(rows.ravel(), minlength=10)
    if (rows == np.arange(10)).all():
        raise Wrong("Every resample is the data itself.", "no_resampling")
    if distinct == rows.size:
        raise Wrong("No resample holds a row twice.", "without_replacement")
    if len({resample.tobytes() for resample in ordered}) <= RESAMPLES // 2:
        sets = [set(resample) for resample in rows.tolist()]
        if sets[0] != sets[-1] and all(later <= earlier for earlier, later in pairwise(sets)):
            raise Wrong("The resamples shrink to a single row.", "resamples_the_resample")
        name = "repeats_a_sample" if len(sets[0]) > 1 else None
        raise Wrong("The same resample comes up again and again.", name)
    if not counts.all():
        raise Wrong(
            f"In {RESAMPLES} resamples, row {counts.argmin()} never came up.", "misses_rows"
        )
    if not plausible(counts, rows.size, 0.1):
        raise Wrong(f"The ten rows were drawn {counts.tolist()} times.", "uneven_draws")
    if np.ptp(counts) <= 2:  # independent draws are this even with a chance of about 5e-12
        raise Wrong(
            f"Over {RESAMPLES} resamples, all rows come up equally often. "
            "Each resample must be drawn independently of the others."
        )
    if not DISTINCT_ROWS[0] <= distinct <= DISTINCT_ROWS[1]:
        raise Wrong(
            f"A resample of ten rows should hold 6.5 different ones on average, and yours hold "
            f"{distinct / RESAMPLES:.1f}. Each row must be drawn independently of the others."
        )


HINTS = {
    "unpairs_rows": "X and y are drawn separately, so rows lose their own targets. "
    "One set of row numbers has to serve for both.",
    "wrong_size": "Your resamples have the wrong size. Each has as many rows as the data.",
    "wrong_count": "You draw one resample too many or too few. Check the range of your loop.",
    "no_resampling": "Nothing is resampled: you use the data as it is.",
    "without_replacement": "You draw without replacement, which only reorders the rows. "
    "In a bootstrap sample some rows repeat and others are left out.",
    "repeats_a_sample": "You get the same resample every time. "
    "Draw anew from `rng` for each one, and set no seed of your own.",
    "resamples_the_resample": "Each resample is drawn from the one before, so rows die out. "
    "Keep the original data under its own name.",
    "misses_rows": "Some rows are never drawn. "
    "Check the ends of your range: the upper bound of `rng.integers` is already excluded.",
    "uneven_draws": "Some rows are drawn more often than others. "
    "Rounding a uniform number does that: the two ends get half the chance.",
}
