import itertools
from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import (
    Answer,
    Inputs,
    Matrix,
    Rng,
    close,
    sampled_from,
    task,
    tidy,
)
from fitgrade.exercises.datasets import WHOLE, whole_numbers
from fitgrade.exercises.options import Squares


@task(points=3, example=([[2, 3, 5], [1, -1, 4]],))
def interaction_features(X: Matrix, *, squares: Squares) -> Matrix:
    """Append the products of pairs of columns.

    `X` has shape (n, p). Return a matrix that starts with the p columns of `X`, and goes on with
    columns X[:, i] * X[:, j]. Take {{ squares }}, ordered by i and then by j. There is no column
    of ones.

    {% if squares.value == "yes" -%}
    So the pairs run (0, 0), (0, 1), ..., (0, p-1), (1, 1), (1, 2), ..., and the shape is
    (n, p + p(p+1)/2).
    {%- else -%}
    So the pairs run (0, 1), (0, 2), ..., (0, p-1), (1, 2), ..., and the shape is
    (n, p + p(p-1)/2). With p = 1 there are no pairs, and the result equals `X`.
    {%- endif %}

    A product lets the effect of one feature depend on the value of another.
    """
    return reference.interaction_features(X, squares=squares)


@interaction_features.inputs(
    n=sampled_from([2, 1, 3, 4, 6, 20]),
    p=sampled_from([3, 1, 2, 4, 5, 6, 12]),
    scale=sampled_from([3.0, 1.0, 0.5, 1e-3, 1e3, WHOLE]),
)
def _inputs(rng: Rng, n: int, p: int, scale: float | None) -> Inputs:
    if scale is WHOLE:
        X = whole_numbers(rng, n, p)
        X[:, p // 3] = X[:, 0]  # equal columns, and an indicator whose product with them is 0
        X[:, -1] = X[:, 0] == 0
        return (X,)
    return (tidy(rng.uniform(0.3, 2, (n, p)) * rng.choice([-1, 1], (n, p)) * scale, scale),)


@interaction_features.property
def _starts_with_the_columns(f: Answer, X: Matrix) -> None:
    """the first p columns are those of X."""
    assert close(f(X)[:, : X.shape[1]], X)


@interaction_features.property
def _products_are_quadratic(f: Answer, X: Matrix) -> None:
    """doubling X makes every later column four times as large."""
    assert close(f(2 * X)[:, X.shape[1] :], 4 * f(X)[:, X.shape[1] :])


@interaction_features.solution
def _loops(X: Matrix, *, squares: Squares) -> Any:
    p = X.shape[1]
    columns = [X]
    for i in range(p):
        for j in range(i if squares == "yes" else i + 1, p):
            columns.append(X[:, i] * X[:, j])
    return np.column_stack(columns)


@interaction_features.solution
def _outer_products(X: Matrix, *, squares: Squares) -> Any:
    upper = np.triu_indices(X.shape[1], 0 if squares == "yes" else 1)
    return [[*row, *np.outer(row, row)[upper]] for row in X]


def _pairs(X: Matrix, squares: Squares) -> list[tuple[int, int]]:
    p = X.shape[1]
    return [(i, j) for i in range(p) for j in range(i + (squares == "no"), p)]


def _appended(X: Matrix, pairs: Any) -> Any:
    return np.column_stack([X, *(X[:, i] * X[:, j] for i, j in pairs)])


_TWICE = "Each product appears twice, as (i, j) and as (j, i). Where should the inner loop start?"


@interaction_features.mistake(_TWICE, name="both_orders")
def _all_pairs(X: Matrix) -> Any:
    return _appended(X, itertools.product(range(X.shape[1]), repeat=2))


@interaction_features.mistake(_TWICE, name="both_orders")
def _unequal_pairs(X: Matrix) -> Any:
    return _appended(X, itertools.permutations(range(X.shape[1]), 2))


_ORDER = "You have the right columns in another order. X comes first, then products by i, then j."


@interaction_features.mistake(_ORDER, name="wrong_order")
def _by_j(X: Matrix, *, squares: Squares) -> Any:
    return _appended(X, sorted(_pairs(X, squares), key=lambda pair: pair[1]))


@interaction_features.mistake(_ORDER, name="wrong_order")
def _products_first(X: Matrix, *, squares: Squares) -> Any:
    return np.roll(interaction_features(X, squares=squares), -X.shape[1], axis=1)


@interaction_features.mistake(_ORDER, name="wrong_order", squares=["yes"])
def _squares_first(X: Matrix) -> Any:
    return _appended(X, sorted(_pairs(X, "yes"), key=lambda pair: pair[0] != pair[1]))


@interaction_features.mistake(_ORDER, name="wrong_order", squares=["yes"])
def _squares_last(X: Matrix) -> Any:
    return _appended(X, sorted(_pairs(X, "yes"), key=lambda pair: pair[0] == pair[1]))


@interaction_features.mistake("You return only the products. The columns of X come before them.")
def omits_originals(X: Matrix, *, squares: Squares) -> Any:
    return interaction_features(X, squares=squares)[:, X.shape[1] :]


@interaction_features.mistake("You add a column of ones. The fit adds its own intercept later.")
def adds_ones(X: Matrix, *, squares: Squares) -> Any:
    return np.insert(interaction_features(X, squares=squares), 0, 1, axis=1)


@interaction_features.mistake("You pair a column only with the next. Pair it with all later ones.")
def only_neighbours(X: Matrix, *, squares: Squares) -> Any:
    return _appended(X, [(i, j) for i, j in _pairs(X, squares) if j - i < 2])


@interaction_features.mistake("The last column is in none of your products. Check your ranges.")
def misses_last_column(X: Matrix, *, squares: Squares) -> Any:
    return _appended(X, _pairs(X[:, :-1], squares))


@interaction_features.mistake(
    "You append only squares. An interaction multiplies two different columns.", credit=0.25
)
def only_squares(X: Matrix) -> Any:
    return np.hstack([X, X**2])


@interaction_features.mistake("You add the columns of a pair. An interaction multiplies them.")
def adds_pairs(X: Matrix, *, squares: Squares) -> Any:
    return np.column_stack([X, *(X[:, i] + X[:, j] for i, j in _pairs(X, squares))])
