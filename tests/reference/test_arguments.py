"""What every function promises about its arguments and results."""

import inspect
from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_equal

from fitgrade import reference
from fitgrade.reference.options import OPTION_VALUES

FUNCTIONS = dict(inspect.getmembers(reference, inspect.isfunction))
X = np.array([[1.0, 4], [2, 1], [3, 5], [5, 2], [7, 7], [8, 3]])
y = np.array([3.0, 1, 4, 1, 5, 9])
x = X[:, 0].copy()
ARRAYS = {"w": y[:3], "W": X.reshape(4, 3), "values": y[1:3], "joint": X, "predictions": X.T}
ARRAYS |= dict.fromkeys(["X", "X_train", "X_test", "X_val", "X_new"], X)
ARRAYS |= dict.fromkeys(["y", "y_train", "y_test", "y_val"], y)
ARRAYS |= dict.fromkeys(["x", "x_train", "x_test", "y_hat"], x) | {"image": X.reshape(3, 4)}
COUNTS = {"degree": 2, "max_degree": 2, "bins": 4, "n": 6, "n_test": 2, "k": 2, "B": 2}
OTHERS = {
    "lam": 1,
    "c": 0.01,
    "labels": ["a", "b"],
    "categories": ["b", "a"],
    "texts": ["a b"],
    "vocabulary": ["a"],
    "folds": [[0, 2, 4], [1, 3, 5]],
    "degrees": [1, 2],
    "subsets": [[], [1]],
    "samples": [(x, y), (y, x)],
    "statistic": np.mean,
    "fit": lambda X_b, y_b: lambda X_new: X_new[:, 0] + y_b.mean(),
}


def parameters(name):
    return inspect.signature(FUNCTIONS[name]).parameters


def uses(names):
    return [(name, used) for name in FUNCTIONS for used in parameters(name) if used in names]


def call(name, convert=np.array, **changes):
    arguments = {key: convert(array) for key, array in ARRAYS.items()} | COUNTS | OTHERS
    arguments |= {"rng": np.random.default_rng(0)} | changes
    return FUNCTIONS[name](**{key: arguments[key] for key in parameters(name) if key in arguments})


def read_only(array):
    copy = np.array(array)
    copy.flags.writeable = False
    return copy


@pytest.mark.parametrize("name", FUNCTIONS)
def test_lists_integers_columns_and_read_only_arrays_give_the_same_result(name):
    expected = call(name)
    assert_equal(call(name, read_only), expected)
    assert_equal(call(name, np.ndarray.tolist), expected)
    assert_equal(call(name, lambda array: array.astype(np.uint8)), expected)
    if name not in ("train_test_split", "bootstrap_sample"):  # these keep the shapes given
        assert_equal(call(name, lambda array: array.reshape(len(array), -1)), expected)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_results_are_plain_and_share_no_memory_with_arguments(name):
    result = call(name, np.asarray)
    for part in result if type(result) in (tuple, list) else [result]:
        assert type(part) in (int, float, np.ndarray)
        assert not any(np.shares_memory(part, array) for array in ARRAYS.values())


@pytest.mark.parametrize(("name", "option"), uses(OPTION_VALUES))
def test_options_are_keywords_that_default_to_their_first_value(name, option):
    parameter = parameters(name)[option]
    assert parameter.kind is parameter.KEYWORD_ONLY
    assert parameter.annotation == getattr(reference, option.title())
    assert get_args(parameter.annotation) == OPTION_VALUES[option]
    assert parameter.default == OPTION_VALUES[option][0]
    with pytest.raises(ValueError, match=f"{option} must be one of"):
        call(name, **{option: "other"})


@pytest.mark.parametrize(("name", "argument"), uses(ARRAYS))
def test_a_bad_array_is_refused_by_name(name, argument):
    good = ARRAYS[argument]
    for bad in good * np.nan, good * np.inf, good * 1j, good.astype(str), [[1], [1, 2]], None:
        with pytest.raises(ValueError, match=f"^{argument} "):
            call(name, **{argument: bad})


@pytest.mark.parametrize(("name", "argument"), uses([*COUNTS, *OTHERS, "rng"]))
def test_any_other_bad_argument_is_refused_by_name(name, argument):
    for bad in -1, np.nan, None, "2", [[1, 2], [3]], *([1.5] if argument in COUNTS else []):
        if (argument, bad) != ("folds", [[1, 2], [3]]):
            with pytest.raises(ValueError, match=argument.removesuffix("s")):
                call(name, **{argument: bad})


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("ols", {"y": y[:5]}, "X has 6 and y has 5"),
        ("ols", {"y": X}, r"y must have shape \(n,\)"),
        ("ols", {"X": X[None]}, r"X must have shape \(n, p\)"),
        ("ols", {"X": X[:0], "y": []}, "at least one row"),
        ("mse", {"y_hat": [1]}, "y has 6 and y_hat has 1"),
        ("predict", {"w": [1, 2]}, "needs 3 weights"),
        ("complexity", {"w": []}, "at least the intercept"),
        ("normalize", {"X_test": x}, "X_train has 2 and X_test has 1"),
        ("log_features", {"X": [0]}, "greater than 0"),
        ("ratio_feature", {"X": [[1, 0]]}, "positive"),
        ("one_hot", {"categories": ["a", "b", "b"]}, "repeats 'b'"),
        ("orientation_histogram", {"image": x}, "image must have shape"),
        ("bayes_predictor", {"joint": [[0, 0]]}, "every row"),
        ("bayes_predictor", {"joint": X.T}, r"shape \(m, 2\)"),
        ("kfold_indices", {"k": 7}, "from 1 to 6"),
        ("best_subset", {"k": 3}, "from 0 to 2"),
        ("cross_val_mse", {"folds": [[0], [6]]}, r"folds\[1\] must hold whole numbers from 0 to 5"),
        ("cross_val_mse", {"folds": [[0, 0]]}, "repeats"),
        ("cross_val_mse", {"folds": [range(6)]}, "not all"),
        ("select_degree", {"folds": [[0]], "rule": "one_se"}, "two folds"),
        ("constrained_ridge", {"c": 0}, "greater than 0"),
        ("bootstrap_se", {"B": 1, "ddof": 1}, "at least 2"),
        ("bootstrap_se", {"statistic": np.sort}, "one number"),
        ("bagging_predict", {"fit": lambda *_: lambda _: [1]}, "prediction has 1"),
        ("bias_variance", {"predictions": X}, r"shape \(models, 6\)"),
        ("averaging_variance", {"B": 3}, "must divide"),
    ],
)
def test_an_impossible_request_says_why(name, changes, message):
    with pytest.raises(ValueError, match=message):
        call(name, **changes)
