"""Subset searches, against refitting every candidate."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LinearRegression

from fitgrade import reference

SEARCHES = [reference.best_subset, reference.forward_stepwise, reference.backward_stepwise]


def dataset(seed, n=25, p=7):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) @ rng.normal(size=(p, p)) + 5
    y = X @ rng.normal(size=p) + 3 * rng.normal(size=n)
    return X * 10 ** rng.uniform(-3, 3, p), y


def rss(X, y, columns):
    design = np.column_stack([np.ones(len(y)), X[:, list(columns)]])
    design /= np.linalg.norm(design, axis=0)
    return np.sum((y - design @ np.linalg.lstsq(design, y, rcond=1e-11)[0]) ** 2)


@pytest.mark.parametrize("seed", range(20))
def test_best_subset_matches_exhaustive_search(seed):
    X, y = dataset(seed)
    for k in range(8):
        best = min(combinations(range(7), k), key=lambda columns: rss(X, y, columns))
        assert reference.best_subset(X, y, k) == list(best)


@pytest.mark.parametrize("seed", range(10))
def test_best_subset_separates_columns_that_are_almost_equally_useful(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(100, 10))
    y = X.sum(axis=1) + rng.normal(size=100)
    for k in 2, 3, 5:
        best = min(combinations(range(10), k), key=lambda columns: rss(X, y, columns))
        assert reference.best_subset(X, y, k) == list(best)


@pytest.mark.parametrize(
    ("direction", "search"),
    [("forward", reference.forward_stepwise), ("backward", reference.backward_stepwise)],
)
def test_stepwise_agrees_with_scikit_learn(direction, search):
    X, y = dataset(0)
    rows = np.arange(len(y))
    selector = SequentialFeatureSelector(
        LinearRegression(), n_features_to_select=3, direction=direction, cv=[(rows, rows)]
    )
    expected = selector.fit(X / X.std(axis=0), y).get_support(indices=True)
    assert sorted(search(X, y, 3)) == expected.tolist()


@pytest.mark.parametrize("n", [1, 2, 4, 7, 25])
@pytest.mark.parametrize("dependent", [False, True])
def test_every_choice_is_optimal_whatever_the_rank(n, dependent):
    for seed in range(6):
        X, y = dataset(seed, n)
        if dependent:
            X[:, 0], X[:, 3], X[:, 5] = 0.1, -2 * X[:, 1], X[:, 6] / X[0, 6] + X[:, 2] / X[0, 2]
        entered = reference.forward_stepwise(X, y, 7)
        for k in range(1, 7):
            before = reference.backward_stepwise(X, y, k + 1)
            rivals = [
                combinations(range(7), k),
                [[*entered[: k - 1], column] for column in entered[k - 1 :]],
                combinations(before, k),
            ]
            for search, candidates in zip(SEARCHES, rivals, strict=True):
                chosen = search(X, y, k)
                assert len(set(chosen)) == k
                least = min(rss(X, y, columns) for columns in candidates)
                assert rss(X, y, chosen) == pytest.approx(least, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("search", SEARCHES)
def test_an_exact_fit_is_found_among_many_columns(search):
    X = np.random.default_rng(0).normal(size=(200, 40))
    assert {3, 17, 31} < set(search(X, X[:, [3, 17, 31]].sum(axis=1), 15))


def test_the_first_of_two_copies_enters():
    X, y = dataset(0, p=1)
    assert reference.forward_stepwise(X * [0.3, 7, 1.1], y, 3) == [0, 1, 2]


def test_select_subset_judges_on_validation_rows():
    X = np.array([[0, 1], [1, 0], [2, 2], [3, 1]])
    subsets = [[1], [], [0]]
    assert reference.select_subset(X, X[:, 0], X, X[:, 0], subsets) == 2
    assert reference.select_subset(X, X[:, 0], X, np.full(4, 1.5), subsets) == 1
