"""Data with what measurements from a normal distribution never have, and real tables do."""

from typing import Final

import numpy as np

from fitgrade.autograder.authoring import (
    Matrix,
    Rng,
    Vector,
    condition,
    linear_data,
    redraw_unless,
    tidy,
)

WHOLE: Final = None  # in place of a scale: the case is made of `whole_numbers`
# The scales of X and of y. The last two pairs make the slopes tiny and huge.
SCALES = [(1.0, 1.0), (30.0, 1.0), (1e-3, 1.0), (WHOLE, 1.0), (1e3, 1e-3), (0.1, 1e3)]


def signed(rng: Rng, low: float, high: float, size: int) -> Vector:
    return np.asarray(rng.uniform(low, high, size) * rng.choice([-1, 1], size))


def whole_numbers(rng: Rng, n: int, p: int) -> Matrix:
    """At least five rows of small whole numbers, with no constant column.

    They show an answer that divides by a value, finds a row by its values or takes 0 for missing:
    one row is all zeros, another holds a 1, and the first row is also the second and the last.
    """
    X = rng.integers(-3, 5, (max(n, 5), p)).astype(float)
    X[0] = X[1] = X[-1] = rng.choice([-3, -2, 2, 3, 4], p)
    X[2], X[3, 0] = 0, 1
    return X


def regression_data(
    rng: Rng, n: int, p: int, scale: float | None, size: float
) -> tuple[Matrix, Vector]:
    """X and y at one pair of `SCALES`. In whole numbers, the first observation is repeated."""
    if scale is not WHOLE:
        X, y = linear_data(rng, n, p, scale)
        return X, tidy(y * size, size)
    X = whole_numbers(rng, max(n, p + 4), p)
    redraw_unless(condition(X) <= 100)
    y = np.round(signed(rng, 2, 6, 1) + X @ signed(rng, 0.5, 3, p) + rng.normal(0, 2, len(X)))
    y[1], y[3], y[-1] = y[0], 0, y[0] + 3
    # Whole numbers can cancel exactly, and properties compare relative to these products.
    redraw_unless((y @ X).any() and (len(y) * y @ X - y.sum() * X.sum(axis=0)).any())
    return X, y
