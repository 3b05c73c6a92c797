from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import Inputs, Matrix, Rng, Vector, Wrong, integers, task
from fitgrade.exercises.sampling import (
    HINTS,
    labelled_rows,
    paired_rows,
    plausible,
    repeating_rows,
    two_rows,
)

Split = tuple[Matrix, Matrix, Vector, Vector]


@task(points=3, example=([[10], [20], [30], [40]], [1.0, 2.0, 3.0, 4.0], 1))
def train_test_split(X: Matrix, y: Vector, n_test: int, rng: Rng) -> Split:
    """Split the rows at random into a training set and a test set.

    `X` has shape (n, p), `y` has shape (n,), and 1 <= n_test < n. Rows may be equal. Choose
    `n_test` different rows for the test set, every choice equally likely; all the others are the
    training set. Return `(X_train, X_test, y_train, y_test)`, and keep each row of X with its own
    y.

    Take all randomness from `rng`, a `numpy.random.Generator`. Any way of drawing will do, and
    the order of the rows is free: the check looks at the distribution of many splits.

    Only rows that a model has never seen can tell how well it generalises.
    """
    return reference.train_test_split(X, y, n_test, rng)


@train_test_split.inputs(
    n=integers(3, 30), p=integers(1, 4), tenths=integers(0, 10), kind=integers(0, 4)
)
def _inputs(rng: Rng, n: int, p: int, tenths: int, kind: int) -> Inputs:
    if kind == 3:  # in floats, n_test / n * n is just below n_test, or just above it
        n, n_test = [(22, 15), (25, 14)][tenths % 2]
        return *labelled_rows(rng, n, p), n_test
    X, y = (repeating_rows if kind == 4 else labelled_rows)(rng, n, p)
    return X, y, 1 + (len(y) - 2) * tenths // 10


def _two_rows(rng: Rng) -> Inputs:
    return *two_rows(rng), 1


def _six_rows(rng: Rng) -> Inputs:
    return *labelled_rows(rng, 6, 1), 2


def _many_rows(rng: Rng) -> Inputs:
    return *labelled_rows(rng, 120, 1), 60


def _rows(splits: list[Split], X: Matrix, y: Vector) -> Matrix:
    """For each split, the training rows and then the test rows."""
    Xs = np.array([np.concatenate(split[:2]) for split in splits])
    ys = np.array([np.concatenate(split[2:]) for split in splits])
    rows = paired_rows(Xs, ys, X, y)
    if (np.sort(rows) != np.sort(paired_rows(X, y, X, y))).any():
        raise Wrong("Some rows are used twice, and others not at all.", "sets_overlap")
    return rows


@train_test_split.judge
def _uses_each_row_once(got: Split, _: Split, X: Matrix, y: Vector, n_test: int) -> None:
    _rows([got], X, y)


@train_test_split.distribution(_six_rows, _many_rows, _two_rows, repeats=500)
def _uniform(splits: list[Split], X: Matrix, y: Vector, n_test: int) -> None:
    n, rows = len(y), _rows(splits, X, y)
    tested = np.eye(n)[rows[:, -n_test:]].sum(axis=1)
    if (tested == tested[0]).all():
        unshuffled = tested[0, :n_test].all() or tested[0, -n_test:].all()
        raise Wrong(
            "The test set never changes.", "no_shuffle" if unshuffled else "repeats_a_split"
        )
    together = tested.T @ tested
    pairs, both = together[np.triu_indices(n, 1)], n_test * (n_test - 1) / (n * (n - 1))
    # Pooled over the last rows, or over neighbours, a slight bias shows. The bound holds for both.
    last = tested[:, -max(n // 5, 1) :]
    neighbours = tested[:, ::2] * tested[:, 1::2]
    if not (
        plausible(last.sum(keepdims=True), last.size, n_test / n)
        and plausible(together.diagonal(), len(rows), n_test / n)
        and (n_test == 1 or plausible(pairs, len(rows), both))
        and (n_test == 1 or plausible(neighbours.sum(keepdims=True), neighbours.size, both))
    ):
        raise Wrong("Some test sets come up far more often than others.", "uneven_splits")


def _take(X: Matrix, y: Vector, train: Any, test: Any) -> Split:
    return X[train], X[test], y[train], y[test]


@train_test_split.solution
def _permutation(X: Matrix, y: Vector, n_test: int, rng: Rng) -> Any:
    rows = rng.permutation(len(y))
    test, train = rows[:n_test], rows[n_test:]
    return X[train], X[test], y[train], y[test]


@train_test_split.solution
def _mask(X: Matrix, y: Vector, n_test: int, rng: Rng) -> Any:
    test = np.isin(np.arange(len(y)), rng.choice(len(y), n_test, replace=False))
    return [part.tolist() for part in _take(X, y, ~test, test)]


@train_test_split.mistake(HINTS["unpairs_rows"])
def unpairs_rows(X: Matrix, y: Vector, n_test: int, rng: Rng) -> Any:
    return _take(rng.permutation(X), rng.permutation(y), slice(n_test, None), slice(n_test))


@train_test_split.mistake(
    "Some rows appear twice, and others in neither set. A test row that is also a training row "
    "flatters the model: draw without replacement, and train on exactly the rest."
)
def sets_overlap(X: Matrix, y: Vector, n_test: int, rng: Rng) -> Any:
    return _take(X, y, rng.permutation(len(y))[n_test:], rng.permutation(len(y))[:n_test])


@train_test_split.mistake(
    "Your test set is always the rows at one end. Data is often sorted, so choose them at random.",
    credit=0.25,
)
def no_shuffle(X: Matrix, y: Vector, n_test: int, rng: Rng) -> Any:
    return _take(X, y, slice(-n_test), slice(-n_test, None))


@train_test_split.mistake("You get the same split every time. Use `rng`, not a seed of your own.")
def repeats_a_split(X: Matrix, y: Vector, n_test: int, rng: Rng) -> Any:
    return train_test_split(X, y, n_test, np.random.default_rng(0))


@train_test_split.mistake(
    "Your split is random, but some test sets come up more often than others. "
    "Is every row equally likely to be chosen, and together with any other?"
)
def uneven_splits(X: Matrix, y: Vector, n_test: int, rng: Rng) -> Any:
    rows = np.roll(np.arange(len(y)), rng.integers(len(y)))
    return _take(X, y, rows[n_test:], rows[:n_test])
