"""Answers on either side of a thin line: barely right, or wrong only on some data."""

import itertools

import numpy as np
from support import grade, new, write_class

from fitgrade import exercises
from fitgrade.autograder.authoring.draws import draw_cases

LASSO = """
import numpy as np
def lasso(X, y, lam):
    Z, slopes = X - X.mean(axis=0), {start}
    for _ in range({sweeps}):
        for j in {columns}:
            rho = Z[:, j] @ (y - Z @ slopes + Z[:, j] * slopes[j])
            slopes[j] = np.sign(rho) * max(abs(rho) - lam / 2, 0) / (Z[:, j] @ Z[:, j])
    return np.append(np.mean(y - X @ slopes), slopes)
"""
PROJECTED_GRADIENT = """
import numpy as np
def constrained_ridge(X, y, c):
    A = np.column_stack([np.ones(len(X)), X])
    w, step = np.zeros(A.shape[1]), 1 / np.linalg.norm(A, 2) ** 2
    for _ in range({steps}):
        w -= step * A.T @ (A @ w - y)
        w[1:] *= min(1, np.sqrt(c) / np.linalg.norm(w[1:]))
    return w
"""


def passing(tmp_path, task, sources):
    folder = new(tmp_path / "hw", "--tasks", task, "--fixed")
    results = grade(folder, write_class(tmp_path / "class", sources))
    return {name for name, result in results.items() if result["score"] == result["max_score"]}


def test_a_lasso_must_converge_and_let_zero_slopes_return(tmp_path):
    zeros, ols = "np.zeros(X.shape[1])", "np.linalg.lstsq(X - X.mean(axis=0), y, rcond=None)[0]"
    every, active = "range(len(slopes))", "np.flatnonzero(slopes)"
    sources = {
        "cold": LASSO.format(start=zeros, sweeps=100, columns=every),
        "warm": LASSO.format(start=ols, sweeps=100, columns=every),
        "hasty": LASSO.format(start=zeros, sweeps=10, columns=every),
        "shrinking": LASSO.format(start=ols, sweeps=100, columns=active),
    }
    assert passing(tmp_path, "lasso", sources) == {"cold", "warm"}


def test_projected_gradient_needs_no_more_steps_than_the_statement_says(tmp_path):
    sources = {f"steps{n}": PROJECTED_GRADIENT.format(steps=n) for n in (50, 500)}
    assert passing(tmp_path, "constrained_ridge", sources) == {"steps500"}


def test_bagged_predictions_that_cancel_may_leave_rounding():
    X, y, X_new = np.array([[1.0], [2.0]]), np.array([-1.0, 1.0]), np.array([[0.1]])
    rows = np.array([[0, 0], [1, 1]])
    judge = exercises.load("bagging_predict").custom_judge
    assert judge(np.array([1e-17]), None, (X[rows], y[rows]), X, y, X_new, 2) is None


def test_nearly_all_the_pairs_of_parameter_values_that_fit_are_drawn():
    met = possible = 0
    for task in map(exercises.load, exercises.FUNCTIONS):
        draws = draw_cases(task.strategies, "key")
        columns = [[repr(draw[name]) for draw in draws] for name in task.strategies]
        for first, second in itertools.combinations(columns, 2):
            met += len(set(zip(first, second, strict=True)))
            possible += min(len(draws), len(set(first)) * len(set(second)))
    assert met > 0.93 * possible
