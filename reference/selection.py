"""Choosing columns by the training RSS of OLS, without refitting.

The searches work on a *table*: the candidate columns and then the target, each with the
intercept and the columns chosen so far projected out. One QR factorisation shrinks the table
to at most p + 1 rows, and each choice updates it by one projection.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from .inputs import Array, as_count, as_dataset, as_indices, as_list, check_columns
from .linear import column_units, holdout_mse, noise_level, qr_triangle, split_means


def best_subset(X: ArrayLike, y: ArrayLike, k: int) -> list[int]:
    """Minimise the RSS of OLS over all sets of k columns, and return them in ascending order.

    The search is exact. It skips a branch that cannot beat the best set so far, either with all
    of its columns together or with the most that k of them could gain. In the worst case its
    time is exponential in p.
    """
    table, k, noise = selection_problem(X, y, k)
    p = table.shape[1] - 1
    if k in (0, p):
        return list(range(k))
    best: list[int] = []
    least = np.inf
    # A branch: a floor under its residual norm, the columns taken, those left, and their table.
    branches: list[tuple[float, list[int], Array, Array]] = [(0.0, [], np.arange(p), table)]
    while branches:
        floor, taken, left, table = branches.pop()
        if floor >= least - noise:
            continue
        if taken:  # the last column taken is projected out only if its branch is explored
            table = take_column(table, len(left), noise)
        missing = k - len(taken)
        if missing == 1:
            norms = residual_norms(table, noise)
            pick = first_least(norms, noise)
            if norms[pick] < least - noise:
                least, best = norms[pick], [*taken, int(left[pick])]
            continue
        columns, target = table[:, :-1] / column_units(table[:, :-1]), table[:, -1]
        gram, moments = columns.T @ columns, target @ columns
        if target @ target - gain_ceiling(gram, moments, missing) >= least**2:
            continue
        order = weakest_first(gram, moments)
        left, table = left[order], qr_triangle(table[:, [*order, -1]])
        # In a triangle, the target's entries below row i are what columns 0…i cannot explain.
        floors = np.zeros(len(left) + 1)
        floors[: len(table)] = np.hypot.accumulate(np.abs(table[::-1, -1]))[::-1]
        for i in range(missing - 1, len(left)):  # take column i, and the rest from before it
            if floors[i + 1] < least - noise:
                branch = np.concatenate([table[:, : i + 1], table[:, -1:]], axis=1)
                branches.append((floors[i + 1], [*taken, int(left[i])], left[:i], branch))
    return sorted(best)


def forward_stepwise(X: ArrayLike, y: ArrayLike, k: int) -> list[int]:
    """Add, k times, the column that leaves the least RSS; return the columns in order of entry.

    Of columns that tie, the lowest index enters.
    """
    table, k, noise = selection_problem(X, y, k)
    left = list(range(table.shape[1] - 1))
    taken = []
    for _ in range(k):
        pick = first_least(residual_norms(table, noise), noise)
        taken.append(left.pop(pick))
        table = take_column(table, pick, noise)
    return taken


def backward_stepwise(X: ArrayLike, y: ArrayLike, k: int) -> list[int]:
    """Remove the column whose loss leaves the least RSS until k remain; return them ascending.

    Columns that depend on earlier ones cost nothing, so they go first, from the right.
    """
    table, k, noise = selection_problem(X, y, k)
    kept, redundant = split_redundant(table, noise)
    if k >= len(kept):
        return sorted(kept + redundant[: k - len(kept)])
    triangle = qr_triangle(table[:, [*kept, -1]])[: len(kept)]
    # Row j of the inverse is orthogonal to every column but j: the direction lost with column j.
    duals, target = np.linalg.inv(triangle[:, :-1]).T, triangle[:, -1]
    while len(kept) > k:
        costs = np.abs(target @ duals) / column_units(duals)
        pick = int(costs.argmin())
        del kept[pick]
        duals = take_column(duals, pick, 0.0)
    return kept


def select_subset(
    X_train: ArrayLike,
    y_train: ArrayLike,
    X_val: ArrayLike,
    y_val: ArrayLike,
    subsets: Iterable[ArrayLike],
) -> int:
    """Return the position of the subset whose OLS training fit has the least validation MSE.

    Each subset is a list of columns. An empty one predicts the mean of y_train.
    """
    X_train, y_train = as_dataset(X_train, y_train, "_train")
    X_val, y_val = as_dataset(X_val, y_val, "_val")
    check_columns(X_train=X_train, X_val=X_val)
    errors = []
    for position, subset in enumerate(as_list("subsets", subsets)):
        columns = sorted(as_indices(f"subsets[{position}]", subset, X_train.shape[1]))
        errors.append(holdout_mse(X_train[:, columns], y_train, X_val[:, columns], y_val))
    return errors.index(min(errors))


def selection_problem(X: ArrayLike, y: ArrayLike, k: int) -> tuple[Array, int, float]:
    """Return the first table, k, and the length below which a column counts as zero."""
    X, y = as_dataset(X, y)
    k = as_count("k", k, 0, X.shape[1])
    data = np.column_stack([X, y])
    table = qr_triangle(split_means(data)[1] / column_units(data))
    return table, k, noise_level(data)


def take_column(table: Array, position: int, noise: float) -> Array:
    """Return the other columns, with this one projected out of them."""
    column = table[:, position]
    others = np.concatenate([table[:, :position], table[:, position + 1 :]], axis=1)
    square = column @ column
    if square > noise**2:
        others -= column[:, None] * (column @ others / square)
    return others


def residual_norms(table: Array, noise: float) -> Array:
    """Return the norm of the residual that each candidate would leave if it entered next."""
    columns, target = table[:, :-1], table[:, -1]
    squares = (columns * columns).sum(axis=0)
    slopes = target @ columns / np.where(squares > noise**2, squares, np.inf)
    residuals = target[:, None] - columns * slopes
    norms: Array = np.sqrt((residuals * residuals).sum(axis=0))
    return norms


def first_least(values: Array, noise: float) -> int:
    """Return the first position whose value is the least, up to rounding."""
    return int((values <= values.min() + noise).argmax())


def gain_ceiling(gram: Array, moments: Array, count: int) -> float:
    """Return a limit on how much RSS any `count` unit columns can remove together.

    Take from each column's 1 its count − 1 largest correlations. If every remainder is positive,
    their diagonal matrix lies below the Gram matrix of any such set (Gershgorin).
    """
    # Each sum includes the diagonal's 1. The small margin covers rounding.
    remainders = 2 - 1e-8 - np.sort(np.abs(gram), axis=1)[:, -count:].sum(axis=1)
    if remainders.min() <= 0:
        return np.inf
    return float(np.sort(moments**2 / remainders)[-count:].sum())


def weakest_first(gram: Array, moments: Array) -> Array:
    """Order the candidates by roughly how much RSS rises without each one.

    The order affects only how soon branches are pruned, so damped normal equations will do.
    """
    inverse = np.linalg.inv(gram + 1e-10 * np.eye(len(gram)))
    return np.argsort((inverse @ moments) ** 2 / inverse.diagonal())


def split_redundant(table: Array, noise: float) -> tuple[list[int], list[int]]:
    """Return the candidates that are independent of those before them, and the others."""
    independent: list[int] = []
    redundant: list[int] = []
    for column in range(table.shape[1] - 1):
        is_new = table[:, 0] @ table[:, 0] > noise**2
        (independent if is_new else redundant).append(column)
        table = take_column(table, 0, noise)
    return independent, redundant
