"""Solves the data questions from their CSV files, in the ways that students do."""

import io
from collections import Counter
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LassoCV, LassoLarsIC
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

from fitgrade import exercises

DATASETS = 200
SOLVED = 60
TRANSFORMS = {
    "none": lambda x: x,
    "square": lambda x: x * x,
    "sqrt": lambda x: x**0.5,
    "log": np.log10,
    "reciprocal": lambda x: 1 / x,
}
DEGREES = range(1, 6)
FEATURES = [f"x{i}" for i in range(1, 9)]


@cache
def datasets(name):
    """The text, the table and the stored answer of each."""
    built = [exercises.load(name).dataset("a secret", number) for number in range(DATASETS)]
    return [(d.csv(), pd.read_csv(io.StringIO(d.csv())), d.answer) for d in built]


def with_ones(X):
    return np.column_stack([np.ones(len(X)), X])


def squared_error(X, y, train=slice(None), test=slice(None)):
    A, y = with_ones(X), np.asarray(y)
    return np.sum((y[test] - A[test] @ np.linalg.lstsq(A[train], y[train], rcond=None)[0]) ** 2)


def cross_validated(X, y, k):
    fold = np.arange(len(y)) % k
    return sum(squared_error(X, y, fold != i, fold == i) for i in range(k))


def t_statistics(X, y):
    A = with_ones(X)
    inverse = np.linalg.inv(A.T @ A)
    variance = squared_error(X, y) / (len(A) - A.shape[1])
    return np.abs(inverse @ A.T @ np.asarray(y) / np.sqrt(variance * np.diag(inverse)))[1:]


def aic(X, y):
    return len(y) * np.log(squared_error(X, y)) + 2 * X.shape[1]


def powers(table, degree):
    return np.vander(table.x, degree + 1, increasing=True)[:, 1:]


def training(table):
    return table[table.validation == 0]


def least_transform(score):
    return lambda t: min(TRANSFORMS, key=lambda name: score(TRANSFORMS[name](t.x.to_numpy()), t.y))


def least_degree(score, rows=lambda table: table):
    return lambda t: min(DEGREES, key=lambda degree: score(powers(rows(t), degree), rows(t).y))


def validation_error(table):
    held = table.validation.to_numpy() == 1
    return min(DEGREES, key=lambda d: squared_error(powers(table, d), table.y, ~held, held))


def last_significant_power(table):
    rows = training(table)
    return max(d for d in DEGREES if t_statistics(powers(rows, d), rows.y)[-1] > 2)


def features_where(test):
    return lambda t: np.array(FEATURES)[test(t[FEATURES].to_numpy(), t.y.to_numpy())].tolist()


def raises_error(X, y, *split):
    without = [squared_error(np.delete(X, j, axis=1), y, *split) for j in range(X.shape[1])]
    return np.array(without) > 1.1 * squared_error(X, y, *split)


def stepwise(score):
    def select(X, y):
        chosen = []
        while True:
            steps = [chosen, *([*chosen, j] for j in range(X.shape[1]) if j not in chosen)]
            best = min(steps, key=lambda columns: score(X[:, columns], y))
            if best == chosen:
                return sorted(chosen)
            chosen = best

    return features_where(select)


METHODS = {
    "best_transform": {
        "R²": least_transform(lambda t, y: -(stats.linregress(t, y).rvalue ** 2)),
        "cross-validation": least_transform(lambda t, y: cross_validated(t, y, 5)),
        "curve in the residuals": least_transform(lambda t, y: t_statistics(np.c_[t, t**2], y)[1]),
    },
    "best_degree": {
        "validation error": validation_error,
        "t-statistics": last_significant_power,
        "AIC": least_degree(aic),
        "AIC in training": least_degree(aic, training),
        "leave one out": least_degree(lambda X, y: cross_validated(X, y, len(y))),
        "leave one out in training": least_degree(
            lambda X, y: cross_validated(X, y, len(y)), training
        ),
    },
    "relevant_features": {
        "rise in RSS": features_where(raises_error),
        "rise in validation error": features_where(
            lambda X, y: raises_error(X, y, slice(100), slice(100, None))
        ),
        "t-statistics": features_where(lambda X, y: t_statistics(X, y) > 2),
        "correlation": features_where(lambda X, y: abs(np.corrcoef(X.T, y)[-1, :-1]) > 0.2),
        "stepwise by AIC": stepwise(aic),
        "stepwise by cross-validation": stepwise(lambda X, y: cross_validated(X, y, 5)),
        "lasso by BIC": features_where(lambda X, y: LassoLarsIC("bic").fit(X, y).coef_ != 0),
        "lasso by cross-validation": features_where(
            lambda X, y: LassoCV(cv=3).fit(scale(X), y).coef_ != 0
        ),
    },
}


@pytest.mark.parametrize(("name", "method"), [(n, m) for n in METHODS for m in METHODS[n]])
def test_each_method_finds_the_stored_answer(name, method):
    _, tables, answers = zip(*datasets(name)[:SOLVED], strict=True)
    assert tuple(map(METHODS[name][method], tables)) == answers


@pytest.mark.parametrize("name", METHODS)
def test_answers_are_spread_over_the_choices(name):
    counts = Counter(np.hstack([answer for _, _, answer in datasets(name)]).tolist())
    assert set(counts) == set(exercises.load(name).form.choices)
    assert stats.chisquare(list(counts.values())).pvalue > 0.01


@pytest.mark.parametrize("name", METHODS)
def test_size_and_ranges_do_not_give_the_answer_away(name):
    clues = [[len(text), *table.min(), *table.max()] for text, table, _ in datasets(name)]
    labels = [len(a) if isinstance(a, list) else a for _, _, a in datasets(name)]
    assert cross_val_score(KNeighborsClassifier(), scale(clues), labels).mean() < 0.35
    assert len({(tuple(table.columns), len(table)) for _, table, _ in datasets(name)}) == 1
