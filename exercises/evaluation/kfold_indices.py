from math import comb
from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import Inputs, Matrix, Rng, Vector, Wrong, integers, task
from fitgrade.exercises.sampling import plausible

Folds = list[Vector]
# Pairs of n and k. In the first three, k * (n / k) rounds to less than n.
_MANY_FOLDS = [(15, 11), (61, 7), (15, 13), (43, 10), (12, 12)]


@task(points=3, example=(5, 2))
def kfold_indices(n: int, k: int, rng: Rng) -> Folds:
    """Deal the rows at random into k folds for cross-validation.

    Return a list of k integer arrays (2 <= k <= n): the validation rows of each fold. Together
    they hold each of 0, ..., n - 1 exactly once, and their sizes differ by at most one. Every such
    partition must be equally likely.

    Take all randomness from `rng`, a `numpy.random.Generator`. The order of the folds and of their
    rows is free, and so is which folds are the larger: the check looks at many partitions.

    With folds, every row serves once for validation, so none of the data is wasted.
    """
    return reference.kfold_indices(n, k, rng)


@kfold_indices.inputs(k=integers(2, 7), size=integers(1, 6), spare=integers(0, 4))
def _inputs(rng: Rng, k: int, size: int, spare: int) -> Inputs:
    if size == 6:
        return _MANY_FOLDS[spare]
    return k * size + (spare + 1) % min(k, 5), k


def _three_rows(rng: Rng) -> Inputs:
    return 3, 2


def _nine_rows(rng: Rng) -> Inputs:
    return 9, 5


def _many_rows(rng: Rng) -> Inputs:
    return 400, 2


def _labels(folds: Folds, n: int) -> Vector:
    """The fold of each row."""
    rows, sizes = np.concatenate(folds), [len(fold) for fold in folds]
    found = sorted(rows.tolist())
    if found != list(range(n)):
        name = None
        if found == list(range(1, n + 1)):
            name = "counts_from_one"
        elif set(found) <= set(range(n)) and len(set(found)) > 1:
            name = "drops_remainder" if len(set(found)) == len(found) else "folds_overlap"
        raise Wrong("The folds do not hold each row exactly once.", name)
    if max(sizes) - min(sizes) > 1:
        raise Wrong(f"The folds have the sizes {sizes}.", "uneven_folds")
    return np.repeat(np.arange(len(folds)), sizes)[rows.argsort()]


@kfold_indices.judge
def _is_a_partition(got: Folds, _: Folds, n: int, k: int) -> None:
    _labels(got, n)


@kfold_indices.distribution(_nine_rows, _many_rows, _three_rows, repeats=400)
def _uniform(partitions: list[Folds], n: int, k: int) -> None:
    labels = np.array([_labels(folds, n) for folds in partitions])
    if not (_halves_are_even(labels) if n == 400 else _pairs_are_even(labels, n, k)):
        raise Wrong("Some partitions come up far more often than others.", "uneven_partitions")


def _halves_are_even(labels: Matrix) -> bool:
    """How often the last 100 of 400 rows split unevenly. A slightly biased shuffle shows here."""
    uneven = np.abs(labels[:, -100:].sum(axis=1) - 50) > 5
    near = sum(comb(100, count) * comb(300, 200 - count) for count in range(45, 56))
    return plausible(uneven.sum(keepdims=True), len(labels), 1 - near / comb(400, 200))


def _pairs_are_even(labels: Matrix, n: int, k: int) -> bool:
    shared: Matrix = labels[:, :, None] == labels[:, None, :]
    if (shared == shared[0]).all():
        name = "no_shuffle" if _in_order(labels[0], k) else "repeats_the_folds"
        raise Wrong("The same rows are always together.", name)
    # One fold holds a single row, and each of the others a pair.
    pairs = shared.sum(axis=0)[np.triu_indices(n, 1)]
    alone = (shared.sum(axis=2) == 1).sum(axis=0)
    trials = len(labels)
    return plausible(pairs, trials, (k - 1) / len(pairs)) and plausible(alone, trials, 1 / n)


def _in_order(labels: Vector, k: int) -> bool:
    """Whether the rows were cut into runs, or dealt in turn."""
    return bool(np.count_nonzero(np.diff(labels)) < k or (labels[k:] == labels[:-k]).all())


@kfold_indices.solution
def _split_a_permutation(n: int, k: int, rng: Rng) -> Any:
    return np.array_split(rng.permutation(n), k)


@kfold_indices.solution
def _shuffle_the_labels(n: int, k: int, rng: Rng) -> Any:
    labels = np.arange(n) % k
    rng.shuffle(labels)
    return tuple([row for row in range(n) if labels[row] == fold] for fold in range(k))


@kfold_indices.mistake("When k does not divide n, the rows that are left over are in no fold.")
def drops_remainder(n: int, k: int, rng: Rng) -> Any:
    return list(rng.permutation(n)[: n - n % k].reshape(k, -1))


@kfold_indices.mistake(
    "Your folds differ in size by more than one. Spread the rows that are left over, one to a fold."
)
def uneven_folds(n: int, k: int, rng: Rng) -> Any:
    return np.split(rng.permutation(n), n // k * np.arange(1, k))


@kfold_indices.mistake(
    "Some rows are in several folds. Return the validation rows, and deal them from one shuffle.",
    credit=0,
)
def folds_overlap(n: int, k: int, rng: Rng) -> Any:
    return np.array_split(rng.integers(n, size=n), k)


@kfold_indices.mistake("Your rows run from 1 to n. Indices start at 0.")
def counts_from_one(n: int, k: int, rng: Rng) -> Any:
    return np.array_split(rng.permutation(n) + 1, k)


@kfold_indices.mistake(
    "Your folds follow the order of the rows. Data is often sorted, so shuffle before you cut.",
    credit=0.25,
)
def no_shuffle(n: int, k: int, rng: Rng) -> Any:
    return np.array_split(np.arange(n), k)


@kfold_indices.mistake("You get the same folds every time. Use `rng`, not a seed of your own.")
def repeats_the_folds(n: int, k: int, rng: Rng) -> Any:
    return kfold_indices(n, k, np.random.default_rng(0))


@kfold_indices.mistake(
    "Your folds are random, but some partitions come up more often than others. "
    "Is every order of the rows equally likely in your shuffle?"
)
def uneven_partitions(n: int, k: int, rng: Rng) -> Any:
    return np.array_split(np.roll(np.arange(n), rng.integers(n)), k)
