"""Builders of regression data on which all valid methods agree."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fitgrade.autograder.authoring.signature import Matrix, Rng, Vector
from fitgrade.autograder.runtime.variant import digest

T = TypeVar("T")
MAX_REDRAWS = 5_000
MAX_CONDITION = 5e3  # the normal equations then lose at most about 1e-8


class Redraw(Exception):
    pass


def redraw_unless(condition: object) -> None:
    """Discard this draw, such as one with a near tie. The builder is called again."""
    if not condition:
        raise Redraw


def redrawn(build: Callable[[Rng], T], key: object) -> T:
    """Call a builder with a generator that the key determines, until it keeps a draw."""
    rng = np.random.default_rng(int(digest(key), 16))
    for _ in range(MAX_REDRAWS):
        try:
            return build(rng)
        except Redraw:
            continue
    raise Redraw(f"{MAX_REDRAWS} draws in a row were discarded")


def tidy(values: NDArray[Any], scale: float = 1.0) -> NDArray[Any]:
    """Round to a thousandth of the scale or less, so that examples are short enough to read."""
    return np.round(values, 3 - int(np.floor(np.log10(scale))))


def design(
    rng: Rng, n: int, p: int, scale: float = 1.0, max_condition: float = MAX_CONDITION
) -> Matrix:
    """Columns of about that scale: correlated, uncentred and of unequal spread.

    With a column of ones, the condition number is at most `max_condition`.
    """
    shared = rng.choice([0.0, 0.5, 0.8]) * rng.choice([-1, 1], p)
    columns = shared * rng.normal(size=(n, 1)) + np.sqrt(1 - shared**2) * rng.normal(size=(n, p))
    # Far from scale 1, the column of ones uses up the conditioning that offsets would need.
    offset = rng.uniform(-3, 3, p) / max(1.0, scale / 100)
    X = tidy((columns + offset) * rng.uniform(0.7, 2, p) * scale, scale)
    redraw_unless(n > p and condition(X) <= max_condition)
    return X


def linear_data(
    rng: Rng, n: int, p: int, scale: float = 1.0, max_condition: float = MAX_CONDITION
) -> tuple[Matrix, Vector]:
    """A `design`, and a noisy linear response with an intercept that matters."""
    X = design(rng, n, p, scale, max_condition)
    weights = rng.uniform(0.5, 3, p + 1) * rng.choice([-1, 1], p + 1)
    return X, tidy(2 * weights[0] + X @ weights[1:] / scale + rng.normal(size=n))


def condition(X: Matrix) -> float:
    """The condition number of X with a column of ones."""
    singular = np.linalg.svd(np.column_stack([np.ones(len(X)), X]), compute_uv=False)
    return float(singular[0] / singular[-1]) if singular[-1] else np.inf
