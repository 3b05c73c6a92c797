"""Least squares, ridge, lasso and the constrained fit, against libraries and exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.metrics import mean_squared_error

from fitgrade import reference

LOSSES = [("sum", 1), ("mean", 40), ("half_mean", 80)]  # RSS / loss, for 40 rows


def dataset(seed, n=40, p=6, decades=0):
    """Correlated, uncentred columns, on scales up to 10^±decades."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1)) + 3 * rng.normal(size=p)
    y = X @ rng.normal(size=p) + rng.normal(size=n) + 5
    return X * 10 ** rng.uniform(-decades, decades, p), y


def dependent_dataset(seed):
    """Small integers, so that ties are common, with copied, summed and constant columns."""
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 12)
    X = rng.integers(-2, 3, (n, 5))
    X = np.column_stack([X, X[:, 0], -2 * X[:, 1], X[:, 2] + X[:, 3], np.full(n, 0.1)])
    return rng.permutation(X, axis=1), rng.integers(-5, 6, n)


def weights(model):
    return np.r_[model.intercept_, model.coef_]


def exact_ridge(X, y, lam):
    """Solve the normal equations in rational arithmetic."""
    rows = np.vectorize(Fraction)(np.column_stack([np.ones(len(y)), X, y]))
    system = rows[:, :-1].T @ rows
    for i in range(1, len(system)):
        system[i, i] += Fraction(lam)
    for i in range(len(system)):
        pivot = system[i] / system[i, i]
        system -= np.outer(system[:, i], pivot)
        system[i] = pivot
    return system[:, -1].astype(float)


def assert_lasso_optimal(X, y, lam):
    w = reference.lasso(X, y, lam)
    residuals = y - reference.predict(X, w)
    gradient = 2 * residuals @ reference.center(X)
    rounding = 1e-11 * (1 + np.linalg.norm(y) * np.linalg.norm(X, axis=0))
    violation = np.where(w[1:], np.abs(gradient - lam * np.sign(w[1:])), np.abs(gradient) - lam)
    assert (violation <= rounding).all()
    assert abs(residuals.mean()) < 1e-10


@pytest.mark.parametrize("seed", range(3))
def test_least_squares_agrees_with_libraries(seed):
    X, y = dataset(seed)
    model, line = LinearRegression().fit(X, y), stats.linregress(X[:, 0], y)
    assert_allclose(reference.ols(X, y), weights(model), rtol=1e-10)
    assert_allclose(reference.predict(X, weights(model)), model.predict(X))
    assert_allclose(reference.simple_ols(X[:, 0], y), (line.intercept, line.slope))
    assert_allclose(reference.mse(y, X[:, 0]), mean_squared_error(y, X[:, 0]))


@pytest.mark.parametrize("lam", [0, 1e-9, 1e-3, 1, 1e4, 1e12, 1e40])
def test_ridge_matches_exact_arithmetic_across_scales(lam):
    for seed in range(5):
        X, y = dataset(seed, n=15, p=5, decades=3)
        assert_allclose(reference.ridge(X, y, lam), exact_ridge(X, y, lam), rtol=1e-11)


def test_dependent_columns_get_the_shortest_slopes():
    for seed in range(50):
        X, y = dependent_dataset(seed)
        slopes = np.linalg.pinv(X - X.mean(axis=0), 1e-10) @ (y - y.mean()) * (len(y) > 1)
        expected = np.r_[y.mean() - X.mean(axis=0) @ slopes, slopes]
        for w in reference.ols(X, y), reference.ridge(X, y, 0), reference.lasso(X, y, 0):
            assert_allclose(w, expected, atol=1e-10)
        assert_allclose(reference.constrained_ridge(X, y, 1e9), expected, atol=1e-10)


@pytest.mark.parametrize("value", [0, 0.1, 1, 1e15])
@pytest.mark.parametrize("lam", [0, 1])
def test_a_constant_column_gets_slope_zero(value, lam):
    X, y = dataset(0)
    w = reference.ridge(np.insert(X, 2, value, axis=1), y, lam)
    assert_allclose(w, np.insert(reference.ridge(X, y, lam), 3, 0))


def test_a_shifted_copy_is_dependent_despite_its_rounding():
    X, y = dataset(0, p=1)
    half = reference.ols(X, y)[1] / 2
    assert_allclose(reference.ols(np.hstack([X, X + 1e6]), y)[1:], [half, half])


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_ols_does_not_depend_on_a_columns_unit(unit):
    X, y = dataset(0, p=2)
    assert_allclose(reference.ols(X * [unit, 1], y) * [1, unit, 1], reference.ols(X, y))


@pytest.mark.parametrize("fit", [reference.ridge, reference.lasso, reference.constrained_ridge])
def test_no_columns_leave_the_mean(fit):
    assert fit(np.empty((3, 0)), [1, 2, 6], 1).tolist() == [3]


def test_the_intercept_can_come_last():
    X, y = dataset(0)
    w = reference.ols(X, y, intercept="last")
    assert_allclose(w, np.roll(reference.ols(X, y), -1))
    assert_allclose(reference.predict(X, w, intercept="last"), X @ w[:-1] + w[-1])
    for fit in reference.ridge, reference.lasso, reference.constrained_ridge:
        assert_allclose(fit(X, y, 2, intercept="last"), np.roll(fit(X, y, 2), -1))


@pytest.mark.parametrize(("loss", "divisor"), LOSSES)
def test_penalised_fits_agree_with_scikit_learn(loss, divisor):
    X, y = dataset(1)
    ridge = Ridge(0.7 * divisor).fit(X, y)
    lasso = Lasso(0.7 * divisor / (2 * len(y)), tol=1e-14, max_iter=100_000).fit(X, y)
    assert_allclose(reference.ridge(X, y, 0.7, loss=loss), weights(ridge))
    assert_allclose(reference.lasso(X, y, 0.7, loss=loss), weights(lasso))


@pytest.mark.parametrize("lam", [1e-8, 1e-2, 1, 4, 30, 1e7])
def test_lasso_meets_the_optimality_conditions(lam):
    for seed in range(40):
        assert_lasso_optimal(*dataset(seed, decades=3), lam)
        assert_lasso_optimal(*dataset(seed, n=5, p=12), lam)
        assert_lasso_optimal(*dependent_dataset(seed), lam)


def test_constrained_ridge_agrees_with_scipy():
    X, y = dataset(2, p=3)
    result = optimize.minimize(
        lambda w: np.mean((y - w[0] - X @ w[1:]) ** 2),
        np.zeros(4),
        method="SLSQP",
        constraints={"type": "ineq", "fun": lambda w: 0.25 - w[1:] @ w[1:]},
        tol=1e-12,
    )
    assert_allclose(reference.constrained_ridge(X, y, 0.25), result.x, atol=1e-5)
    assert_allclose(reference.constrained_ridge(X, y, 0.5, ball="norm"), result.x, atol=1e-5)


@pytest.mark.parametrize("share", [1e-12, 1e-3, 0.5, 0.999])
def test_an_active_constraint_is_met_exactly(share):
    for seed in range(20):
        for X, y in dataset(seed, decades=3), dataset(seed, n=4, p=8):
            c = share * reference.complexity(reference.ols(X, y))
            assert_allclose(reference.complexity(reference.constrained_ridge(X, y, c)), c, 1e-11)


@pytest.mark.parametrize("loss", dict(LOSSES))
def test_equivalent_penalty_recovers_the_ridge_penalty(loss):
    X, y = dataset(3, decades=3)
    c = reference.complexity(reference.ridge(X, y, 0.3, loss=loss))
    assert_allclose(reference.equivalent_penalty(X, y, c, loss=loss), 0.3, 1e-10)
    assert_allclose(reference.equivalent_penalty(X, y, c**0.5, loss=loss, ball="norm"), 0.3, 1e-10)
    assert reference.equivalent_penalty(X, y, 1e12, loss=loss) == 0


def test_complexity_leaves_out_the_intercept():
    w = [5, -3, 0, 2]
    assert [reference.complexity(w, measure=m) for m in ("l2", "l1", "l0")] == [13, 5, 2]
    assert reference.complexity(w, intercept="last") == 34


def test_importance_ranks_standardised_slopes():
    X, y = dataset(4, decades=3)
    slopes = LinearRegression().fit(stats.zscore(X), y).coef_
    assert reference.feature_importance(X, y) == np.argsort(-np.abs(slopes)).tolist()


def test_bayes_predictor_is_the_conditional_mean_or_median():
    values, counts = [-1, 0, 2, 10], np.random.default_rng(0).integers(1, 9, (20, 4))
    samples = [np.repeat(values, row) for row in counts]
    joint = counts / counts.sum()
    medians = [np.quantile(sample, 0.5, method="inverted_cdf") for sample in samples]
    assert_allclose(reference.bayes_predictor(values, joint), [s.mean() for s in samples])
    assert_allclose(reference.bayes_predictor(values, joint, risk="absolute"), medians)
