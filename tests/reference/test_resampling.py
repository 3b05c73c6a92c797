"""Evaluation, the bootstrap, and bias and variance."""

import numpy as np
import pytest
from numpy.polynomial import Polynomial
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict, cross_val_score

from fitgrade import reference


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def curve(rng, n, offset=0):
    x = rng.uniform(-2, 2, n)
    return x + offset, np.sin(2 * x) + rng.normal(0, 0.5, n)


def assert_uniform(draws, size):
    assert stats.chisquare(np.bincount(np.ravel(draws), minlength=size)).pvalue > 1e-4


def test_a_split_is_a_uniform_partition_of_paired_rows(rng):
    y = np.arange(7)
    splits = [reference.train_test_split(10 * y[:, None], y, 2, rng) for _ in range(300)]
    for X_train, X_test, y_train, y_test in splits:
        assert len(y_test) == 2
        assert sorted([*y_train, *y_test]) == list(y)
        assert_array_equal(np.r_[X_train, X_test][:, 0], 10 * np.r_[y_train, y_test])
    assert_uniform([split[3] for split in splits], 7)


def test_folds_are_a_uniform_balanced_partition(rng):
    draws = [reference.kfold_indices(11, 4, rng) for _ in range(300)]
    for folds in draws:
        assert sorted(map(len, folds)) == [2, 3, 3, 3]
        assert sorted(np.concatenate(folds)) == list(range(11))
    assert_uniform([folds[0] for folds in draws], 11)


def test_cross_validation_agrees_with_scikit_learn(rng):
    X, y = rng.normal(size=(23, 3)), rng.normal(size=23)
    folds = reference.kfold_indices(23, 4, rng)
    cv = [(np.setdiff1d(range(23), fold), fold) for fold in folds]
    errors = -cross_val_score(LinearRegression(), X, y, cv=cv, scoring="neg_mean_squared_error")
    pooled = np.mean((y - cross_val_predict(LinearRegression(), X, y, cv=cv)) ** 2)
    assert_allclose(reference.cross_val_mse(X, y, folds), errors.mean())
    assert_allclose(reference.cross_val_mse(X, y, folds, cv="pooled"), pooled)
    assert_allclose(reference.cross_val_mse(X, y, folds[:1]), errors[0])


@pytest.mark.parametrize("offset", [0, 2000])
def test_error_curves_agree_with_numpy(rng, offset):
    train, test = curve(rng, 30, offset), curve(rng, 12, offset)
    fits = [Polynomial.fit(*train, degree) for degree in range(1, 10)]
    expected = [[np.mean((fit(x) - y) ** 2) for fit in fits] for x, y in (train, test)]
    assert_allclose(reference.error_curves(*train, *test, 9), expected)


def test_select_degree_follows_each_rule(rng):
    degrees, rules_differed = np.array([1, 2, 3, 5, 6]), False
    for _ in range(20):
        x, y = curve(rng, 32)
        folds = reference.kfold_indices(32, 4, rng)
        errors = np.zeros((5, 4))
        for (i, j), _ in np.ndenumerate(errors):
            fit = Polynomial.fit(np.delete(x, folds[j]), np.delete(y, folds[j]), degrees[i])
            errors[i, j] = np.mean((fit(x) - y)[folds[j]] ** 2)
        means = errors.mean(axis=1)
        simplest = degrees[means <= means.min() + stats.sem(errors[means.argmin()])][0]
        assert reference.select_degree(x, y, degrees, folds) == degrees[means.argmin()]
        assert reference.select_degree(x, y, degrees, folds, rule="one_se") == simplest
        rules_differed |= simplest != degrees[means.argmin()]
    assert rules_differed


def test_bootstrap_samples_are_uniform_paired_and_repeat_rows(rng):
    y = np.arange(10)
    X_b, y_b = zip(*(reference.bootstrap_sample(-y, y, rng) for _ in range(500)), strict=True)
    assert_array_equal(X_b, np.negative(y_b))
    assert_uniform(y_b, 10)
    assert np.mean([len(set(rows)) for rows in y_b]) == pytest.approx(10 - 10 * 0.9**10, abs=0.2)


def test_bootstrap_se_agrees_with_scipy(rng):
    x = rng.exponential(size=30)
    expected = stats.bootstrap([x], np.mean, method="basic", random_state=rng).standard_error
    assert reference.bootstrap_se(x, np.mean, 4000, rng, ddof=1) == pytest.approx(expected, 0.05)


@pytest.mark.parametrize(("ddof", "expected"), [(0, (8 / 3) ** 0.5), (1, 2)])
def test_bootstrap_se_divides_by_b_less_ddof(rng, ddof, expected):
    estimates = [1, 3, 5]
    se = reference.bootstrap_se([1, 2], lambda _: estimates.pop(), 3, rng, ddof=ddof)
    assert se == pytest.approx(expected)


def test_model_average():
    W, X = [[1, 2], [3, 6]], [[0], [10]]
    assert reference.model_average(W, X).tolist() == [2, 42]
    assert reference.model_average(W, X, intercept="last").tolist() == [4, 24]


def test_bagging_averages_one_model_for_each_resample(rng):
    X, y, X_new = rng.normal(size=(12, 2)), rng.normal(size=12), rng.normal(size=(3, 2))
    models = []

    def fit(X_b, y_b):
        assert len(y_b) == 12
        assert set(zip(X_b[:, 0], y_b, strict=True)) < set(zip(X[:, 0], y, strict=True))
        models.append(LinearRegression().fit(X_b, y_b))
        return models[-1].predict

    bagged = reference.bagging_predict(fit, X, y, X_new, 5, rng)
    assert len({model.intercept_ for model in models}) == 5
    assert_allclose(bagged, np.mean([model.predict(X_new) for model in models], axis=0))


def test_bias_variance():
    predictions, y = [[1, 0, 2], [3, 8, 2]], [0, 1, 2]
    per_point = [[5, 25, 0], [4, 9, 0], [1, 16, 0]]
    assert_allclose(reference.bias_variance(predictions, y, report="per_point"), per_point)
    assert_allclose(reference.bias_variance(predictions, y), np.mean(per_point, axis=1))


@pytest.mark.parametrize("report", ["averaged", "per_point"])
def test_polynomial_bias_variance(rng, report):
    samples, (x, y) = [curve(rng, n) for n in (10, 14, 20)], curve(rng, 6)
    predictions = [Polynomial.fit(*sample, 3)(x) for sample in samples]
    assert_allclose(
        reference.polynomial_bias_variance(samples, x, y, 3, report=report),
        reference.bias_variance(predictions, y, report=report),
    )


def test_averaging_variance_groups_consecutive_models():
    predictions = [[0, 1], [2, 1], [4, 1], [6, 1]]
    assert [reference.averaging_variance(predictions, B) for B in (1, 2, 4)] == [2.5, 2, 0]
