"""Error on held-out rows: splits, cross-validation and the choice of a degree."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from .inputs import (
    Array,
    as_count,
    as_dataset,
    as_indices,
    as_list,
    as_paired_rows,
    as_paired_vectors,
    check_rng,
)
from .linear import holdout_mse, mean_square, polynomial_predictions
from .options import Cv, Rule, check_options


def train_test_split(
    X: ArrayLike, y: ArrayLike, n_test: int, rng: np.random.Generator
) -> tuple[Array, Array, Array, Array]:
    """Return (X_train, X_test, y_train, y_test), with n_test test rows drawn uniformly."""
    X, y = as_paired_rows(X, y)
    n_test = as_count("n_test", n_test, 0, len(y))
    check_rng(rng)
    rows = rng.permutation(len(y))
    test, train = rows[:n_test], rows[n_test:]
    return X[train], X[test], y[train], y[test]


def kfold_indices(n: int, k: int, rng: np.random.Generator) -> list[Array]:
    """Return a uniformly random partition of 0…n−1 into k folds whose sizes differ by at most 1."""
    n = as_count("n", n, 1)
    k = as_count("k", k, 1, n)
    check_rng(rng)
    return np.array_split(rng.permutation(n), k)


def cross_val_mse(
    X: ArrayLike, y: ArrayLike, folds: Iterable[ArrayLike], *, cv: Cv = "mean"
) -> float:
    """Return the MSE of OLS on each fold, fitted to all other rows, averaged over the folds.

    mean gives each fold the same weight, and pooled gives each validated row the same weight.
    """
    check_options(cv=cv)
    X, y = as_dataset(X, y)
    masks = fold_masks(folds, len(y))
    errors = [holdout_mse(X[~held], y[~held], X[held], y[held]) for held in masks]
    return float(np.average(errors, weights=masks.sum(axis=1) if cv == "pooled" else None))


def error_curves(
    x_train: ArrayLike, y_train: ArrayLike, x_test: ArrayLike, y_test: ArrayLike, max_degree: int
) -> tuple[Array, Array]:
    """Return (train_mse, test_mse) of the least-squares polynomials of degree 1…max_degree."""
    x_train, y_train = as_paired_vectors(x_train=x_train, y_train=y_train)
    x_test, y_test = as_paired_vectors(x_test=x_test, y_test=y_test)
    degrees = range(1, as_count("max_degree", max_degree, 1) + 1)
    x, y = np.concatenate([x_train, x_test]), np.concatenate([y_train, y_test])
    fits = np.array([polynomial_predictions(x_train, y_train, degree, x) for degree in degrees])
    squares = (fits - y) ** 2
    return squares[:, : len(y_train)].mean(axis=1), squares[:, len(y_train) :].mean(axis=1)


def select_degree(
    x: ArrayLike,
    y: ArrayLike,
    degrees: Iterable[int],
    folds: Iterable[ArrayLike],
    *,
    rule: Rule = "min",
) -> int:
    """Return the polynomial degree whose mean validation MSE over the k folds is least (min).

    one_se returns the smallest degree within one standard error of that least mean: the
    standard deviation (ddof 1) of the best degree's fold MSEs, over √k.
    """
    check_options(rule=rule)
    x, y = as_paired_vectors(x=x, y=y)
    degrees = sorted(as_count("each degree", degree, 0) for degree in as_list("degrees", degrees))
    masks = fold_masks(folds, len(y))
    if rule == "one_se" and len(masks) < 2:
        raise ValueError("one_se needs at least two folds")
    errors = np.array([[polynomial_fold_mse(x, y, d, held) for held in masks] for d in degrees])
    means = errors.mean(axis=1)
    best = means.argmin()
    margin = errors[best].std(ddof=1) / len(masks) ** 0.5 if rule == "one_se" else 0.0
    return degrees[int(np.argmax(means <= means[best] + margin))]


def polynomial_fold_mse(x: Array, y: Array, degree: int, held: Array) -> float:
    """Return the MSE on the held-out rows of a polynomial fitted to the others."""
    return mean_square(y[held] - polynomial_predictions(x[~held], y[~held], degree, x[held]))


def fold_masks(folds: Iterable[ArrayLike], n: int) -> Array:
    """Return a (k, n) mask of the rows that each fold holds out."""
    folds = as_list("folds", folds)
    masks = np.zeros((len(folds), n), dtype=bool)
    for position, fold in enumerate(folds):
        rows = as_indices(f"folds[{position}]", fold, n)
        if not 0 < len(rows) < n:
            raise ValueError(f"folds[{position}] must hold some of the rows, but not all")
        masks[position, rows] = True
    return masks
