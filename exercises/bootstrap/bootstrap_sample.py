from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import Inputs, Matrix, Rng, Vector, integers, task
from fitgrade.exercises.sampling import (
    HINTS,
    RESAMPLES,
    check_bootstrap,
    labelled_rows,
    paired_rows,
    repeating_rows,
    ten_rows,
    two_rows,
)

Sample = tuple[Matrix, Vector]


@task(points=2, example=([[10], [20], [30]], [1.0, 2.0, 3.0]))
def bootstrap_sample(X: Matrix, y: Vector, rng: Rng) -> Sample:
    """Draw one bootstrap sample.

    `X` has shape (n, p) and `y` has shape (n,). Draw n rows with replacement: each draw is
    independent of the others, and every row is equally likely. Return `(X_b, y_b)`, with the
    shapes of `X` and `y`, and keep each row of X with its own y.

    Take all randomness from `rng`, a `numpy.random.Generator`. Any way of drawing will do, and
    the order of the rows is free: the check looks at the distribution of many samples.

    Resampling shows how a result would vary with new data, when there is no new data.
    """
    return reference.bootstrap_sample(X, y, rng)


@bootstrap_sample.inputs(n=integers(3, 30), p=integers(1, 4), kind=integers(0, 4))
def _inputs(rng: Rng, n: int, p: int, kind: int) -> Inputs:
    return (repeating_rows if kind == 4 else labelled_rows)(rng, n, p)


@bootstrap_sample.judge
def _rows_stay_paired(got: Sample, _: Sample, X: Matrix, y: Vector) -> None:
    paired_rows(*got, X, y)


@bootstrap_sample.distribution(ten_rows, two_rows, repeats=RESAMPLES)
def _uniform_with_replacement(samples: list[Sample], X: Matrix, y: Vector) -> None:
    Xs, ys = map(np.array, zip(*samples, strict=True))
    check_bootstrap(paired_rows(Xs, ys, X, y))


@bootstrap_sample.solution
def _integers(X: Matrix, y: Vector, rng: Rng) -> Any:
    rows = rng.integers(len(y), size=len(y))
    return X[rows], y[rows]


@bootstrap_sample.solution
def _multinomial_counts(X: Matrix, y: Vector, rng: Rng) -> Any:
    counts = rng.multinomial(len(y), np.full(len(y), 1 / len(y)))
    return np.repeat(X, counts, axis=0), np.repeat(y, counts)


@bootstrap_sample.solution
def _row_by_row(X: Matrix, y: Vector, rng: Rng) -> Any:
    own = np.random.default_rng(rng.integers(2**32))
    rows = [int(own.random() * len(y)) for _ in y]
    return [[list(X[row]) for row in rows], [y[row] for row in rows]]


@bootstrap_sample.mistake(HINTS["unpairs_rows"])
def unpairs_rows(X: Matrix, y: Vector, rng: Rng) -> Any:
    return rng.choice(X, len(y)), rng.choice(y, len(y))


@bootstrap_sample.mistake(HINTS["wrong_size"])
def wrong_size(X: Matrix, y: Vector, rng: Rng) -> Any:
    rows = rng.integers(len(y), size=len(y) - 1)
    return X[rows], y[rows]


@bootstrap_sample.mistake(HINTS["no_resampling"], credit=0)
def no_resampling(X: Matrix, y: Vector, rng: Rng) -> Any:
    return X.copy(), y.copy()


@bootstrap_sample.mistake(HINTS["without_replacement"])
def without_replacement(X: Matrix, y: Vector, rng: Rng) -> Any:
    rows = rng.permutation(len(y))
    return X[rows], y[rows]


@bootstrap_sample.mistake(HINTS["repeats_a_sample"])
def repeats_a_sample(X: Matrix, y: Vector, rng: Rng) -> Any:
    return bootstrap_sample(X, y, np.random.default_rng(42))


@bootstrap_sample.mistake(HINTS["misses_rows"])
def misses_rows(X: Matrix, y: Vector, rng: Rng) -> Any:
    rows = rng.integers(0, len(y) - 1, len(y))
    return X[rows], y[rows]


@bootstrap_sample.mistake(HINTS["uneven_draws"])
def uneven_draws(X: Matrix, y: Vector, rng: Rng) -> Any:
    rows = np.round(rng.uniform(0, len(y) - 1, len(y))).astype(int)
    return X[rows], y[rows]
