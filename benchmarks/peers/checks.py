"""An instructor's tests of the starter homework, with every option at its first value.

Otter, nbgrader and pytest all run these. Each check tries one random case of n rows and p columns.
"""

import numpy as np

CASES = 32
ROWS, COLUMNS = (12, 60), (1, 6)


def run_cases(check, answer):
    for seed in range(CASES):
        rng = np.random.default_rng(seed)
        check(answer, rng, *(int(rng.integers(low, high + 1)) for low, high in (ROWS, COLUMNS)))


def assert_close(got, expected):
    """A column will do for a vector."""
    got, expected = np.asarray(got, dtype=float).squeeze(), np.squeeze(expected)
    assert got.shape == expected.shape, f"the shape is {got.shape}, not {expected.shape}"
    np.testing.assert_allclose(got, expected, rtol=0, atol=1e-6 * np.abs(expected).max() + 1e-12)


def linear_data(rng, n, p):
    X = rng.normal(size=(n, p)) @ (np.eye(p) + 0.3 * rng.normal(size=(p, p))) + rng.normal(size=p)
    return X, 3 + X @ rng.normal(size=p) + rng.normal(size=n)


def expected_polynomial_features(x, degree):
    return x[:, None] ** np.arange(1, degree + 1)


def check_polynomial_features(answer, rng, n, p):
    x = rng.uniform(-2, 2, n)
    assert_close(answer(x.copy(), p), expected_polynomial_features(x, p))


def expected_normalize(X_train, X_test):
    mean, std = X_train.mean(axis=0), X_train.std(axis=0)
    return [(X - mean) / np.where(std == 0, 1, std) for X in (X_train, X_test)]


def check_normalize(answer, rng, n, p):
    train, test = rng.normal(3, 2, (n, p)), rng.normal(1, 3, (5, p))
    if n % 3 == 0:
        train[:, 0] = 2.0
    got = answer(train.copy(), test.copy())
    for part, expected in zip(got, expected_normalize(train, test), strict=True):
        assert_close(part, expected)


def expected_ols(X, y):
    return np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]), y, rcond=None)[0]


def check_ols(answer, rng, n, p):
    X, y = linear_data(rng, n, p)
    X *= 10.0 ** rng.integers(-3, 4)
    assert_close(answer(X.copy(), y.copy()), expected_ols(X, y))


def expected_forward_stepwise(X, y, k):
    def rss(columns):
        weights = expected_ols(X[:, columns], y)
        return np.sum((y - weights[0] - X[:, columns] @ weights[1:]) ** 2)

    chosen = []
    for _ in range(k):
        chosen.append(min(set(range(X.shape[1])) - set(chosen), key=lambda j: rss([*chosen, j])))
    return chosen


def check_forward_stepwise(answer, rng, n, p):
    (X, y), k = linear_data(rng, n, p), int(rng.integers(1, p + 1))
    assert_close(answer(X.copy(), y.copy(), k), expected_forward_stepwise(X, y, k))


def expected_ridge(X, y, lam):
    A = np.column_stack([np.ones(len(y)), X])
    return np.linalg.solve(A.T @ A + np.diag([0] + [lam] * X.shape[1]), A.T @ y)


def check_ridge(answer, rng, n, p):
    (X, y), lam = linear_data(rng, n, p), rng.uniform(0.1, 10)
    assert_close(answer(X.copy(), y.copy(), lam), expected_ridge(X, y, lam))


def check_bagging_predict(answer, rng, n, p):
    """Any way of drawing will do, so this looks at the samples that `fit` is given."""
    (X, y), X_new, B = linear_data(rng, n, p), rng.normal(size=(4, p)), int(rng.integers(3, 10))
    row_of, samples = {value: row for row, value in enumerate(y)}, []

    def fit(X_b, y_b):
        rows = [row_of[value] for value in y_b]
        assert len(rows) == n, "a sample has n rows"
        assert_close(X_b, X[rows])
        if rows != list(range(n)):  # a fit to the data itself does no harm
            samples.append(rows)
        return lambda new: y[rows].mean() + new[:, 0]

    got = answer(fit, X.copy(), y.copy(), X_new.copy(), B, rng)
    assert len(set(map(tuple, samples))) == len(samples) == B, "fit B different samples"
    assert any(len(set(rows)) < n for rows in samples), "draw with replacement"
    assert_close(got, y[samples].mean() + X_new[:, 0])


def expected_bias_variance(predictions, y):
    errors = predictions - y
    return np.mean(errors**2), np.mean(errors.mean(axis=0) ** 2), errors.var(axis=0).mean()


def check_bias_variance(answer, rng, n, p):
    predictions, y = rng.normal(1, 2, (n, p)), rng.normal(size=p)
    assert_close(answer(predictions.copy(), y.copy()), expected_bias_variance(predictions, y))
