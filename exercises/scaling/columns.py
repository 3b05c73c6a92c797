"""The data, the judge and the hints that the scaling tasks share."""

from typing import Any

import numpy as np

from fitgrade.autograder.authoring import (
    Matrix,
    Rng,
    Vector,
    Wrong,
    close,
    redraw_unless,
    sampled_from,
    tidy,
)
from fitgrade.exercises.datasets import whole_numbers

# Few cases have a constant column, so a mistake is recognised however it treats them.
STRATEGIES = {
    "n": sampled_from([3, 2, 4, 5, 9, 16, 30]),
    "p": sampled_from([2, 1, 3, 4, 5]),
    "scale": sampled_from([3.0, 1e-3, 0.1, 1e3]),
    "kind": sampled_from(["plain", "constant", "square", "mixed", "far", "whole", "faint"]),
}

CONSTANT = (
    "Your result is right except in a constant column. "
    "Its deviation is 0: read what the statement asks for there."
)
PADDED = (
    "You add a number to the divisor, or put a tiny one in place of 0. That distorts a column "
    "with a small spread, or blows up a constant one. Treat a deviation of 0 as a case of its own."
)
THRESHOLD = (
    "You treat a column with a small spread as constant. Its units may just be small: "
    "only a column whose values are all equal is constant."
)
VARIANCE = "You divide by the variance, which is in squared units. The statement asks for its root."
WHOLE = "You use one statistic for the whole matrix. Each column needs its own: look at `axis`."
ROWS = "You work along the rows. A feature is a column, and each needs its own statistics."
RANGE = "You scale by the range of each column. The statement asks for its standard deviation."


def columns(rng: Rng, n: int, p: int, scale: float, kind: str, test_rows: int = 0) -> list[Matrix]:
    """Uncentred training rows, and test rows that have another mean and spread."""
    if kind == "whole":
        X = whole_numbers(rng, n, p)
        X[3, -1] -= X.sum() * (p > 1)  # the matrix has a mean of 0, though its columns do not
        return [X, whole_numbers(rng, test_rows, p)[:test_rows]]
    if kind == "faint":  # the least spread, a mean near 0, and test rows that are all alike
        X = rng.normal(size=(n + 1, p))
        redraw_unless(X[:n].std(axis=0).min() > 0.2)
        X = (X - X[:n].mean(axis=0)) / X[:n].std(axis=0) + rng.uniform(0.2, 0.5, p)
        X = tidy(X * rng.uniform(1.2e-4, 2e-4, p), 1e-3)
        return [X[:n], X[[n] * test_rows]]
    if kind == "square":
        n = p = max(p, 2)
    scales = rng.permutation(np.resize([1e-3, 1e3, 1.0], p)) if kind == "mixed" else [scale] * p
    values = rng.normal(size=(n + test_rows, p))
    redraw_unless(values[:n].std(axis=0).min() > 0.2)
    values *= rng.uniform(0.3, 0.6, p) / values[:n].std(axis=0)
    values[n:] = 1.5 * values[n:] + rng.normal(size=p)
    values[n : n + 1] += 10 * (kind == "far")  # an outlier
    values += rng.uniform(1, 3, p) * rng.choice([-1, 1], p) * (20 if kind == "far" else 1)
    X = np.column_stack([tidy(v * s, s) for v, s in zip(values.T, scales, strict=True)])
    if kind == "constant":
        for column in rng.choice(p, 1 + p // 4, replace=False):
            value = rng.choice([-6.0, -2.5, 2.0, 3.5, 7.0])  # the mean of its copies is exact
            X[:n, column] = value
            X[n:, column] = value + rng.choice([-3.0, -0.5, 1.5, 2.0], test_rows)
    return [X[:n], X[n:]]


def judge_scaled(got: Any, expected: Any, X: Matrix) -> None:
    """Compare tuples of matrices, allowing for up to 1e-8 added to each divisor."""
    if close(got, expected, 1e-6):
        return
    spread = np.ptp(X, axis=0) / np.sqrt(2 * len(X))  # no standard deviation is below this
    constant = spread == 0
    floor = np.vstack([np.full(part.shape, 1e-6 * np.abs(part).max() + 1e-12) for part in expected])
    got, expected = np.vstack(got), np.vstack(expected)
    gap, size = np.abs(got - expected), np.abs(expected)
    sensitivity = size / np.where(constant, 1, spread)  # to a change of the divisor
    wrong = (gap > floor + 1e-8 * sensitivity).any(axis=0)
    if not wrong.any():
        return
    shrunk = (gap <= floor + 1e-3 * sensitivity) & (np.abs(got) <= size + floor)
    blown_up = constant & (gap > 100 * size).any(axis=0)
    mistake = "constant_column" if constant[wrong].all() else None
    if (shrunk.all(axis=0) | blown_up)[wrong].all():
        mistake = "pads_divisor"
    raise Wrong("The values differ from the expected ones.", mistake)


def guarded(divisors: Vector, threshold: float = 0.0) -> Vector:
    return np.where(divisors > threshold, divisors, 1.0)
