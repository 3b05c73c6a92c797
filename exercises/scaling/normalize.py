from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import Answer, Inputs, Matrix, Rng, close, sampled_from, task
from fitgrade.exercises.options import Ddof
from fitgrade.exercises.scaling.center import center
from fitgrade.exercises.scaling.columns import (
    CONSTANT,
    PADDED,
    RANGE,
    ROWS,
    STRATEGIES,
    THRESHOLD,
    VARIANCE,
    WHOLE,
    columns,
    guarded,
    judge_scaled,
)
from fitgrade.exercises.scaling.rescale import rescale


@task(points=3, uses=[center, rescale], example=([[1, 5], [3, 5], [5, 5]], [[7, 8]]))
def normalize(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> tuple[Matrix, Matrix]:
    r"""Standardize training and test data by the training statistics.

    `X_train` has shape (n, p), with n >= 2, and `X_test` has shape (m, p). Find the mean and
    the standard deviation of each column of `X_train`. Use {{ ddof }}. In both matrices,
    subtract that mean from the column and divide by that deviation.

    $$Z_{ij} = \frac{X_{ij} - \bar X^{\text{train}}_j}{s^{\text{train}}_j}$$

    Return new matrices `(Z_train, Z_test)`, in the shapes of the arguments. A column that is
    constant in training has a deviation of exactly 0: in both matrices, subtract its training mean
    and do not divide. Other deviations may be as small as 0.0001, and those columns are not
    constant. Their means lie within 250 deviations of 0.

    A model must see new rows on the scale that it was trained on, and nothing about the test
    data may leak into training.

    Accuracy: 1e-6 of the largest entry of each matrix, so do not round. Adding up to 1e-8 to a
    divisor does no harm, but it does not deal with a constant column.
    """
    return reference.normalize(X_train, X_test, ddof=ddof)


@normalize.inputs(**STRATEGIES, m=sampled_from([2, 1, 3, 4, 5, 9, 12, 20]))
def _inputs(rng: Rng, n: int, p: int, scale: float, kind: str, m: int) -> Inputs:
    return tuple(columns(rng, n, p, scale, kind, m))


@normalize.judge
def _judge(got: Any, expected: Any, X_train: Matrix, X_test: Matrix) -> None:
    judge_scaled(got, expected, X_train)


@normalize.property
def _training_means_are_zero(f: Answer, X_train: Matrix, X_test: Matrix) -> None:
    """every column of Z_train has mean 0."""
    assert np.abs(f(X_train, X_test)[0].mean(axis=0)).max() <= 1e-4


@normalize.property
def _one_map_for_both(f: Answer, X_train: Matrix, X_test: Matrix) -> None:
    """a row gives the same result whether it is in the training data or the test data."""
    Z_train, Z_test = f(X_train, np.vstack([X_train, X_test]))
    assert close(Z_test[: len(X_train)], Z_train, floor=1e-9)


@normalize.solution
def _broadcast(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    mean = np.mean(X_train, axis=0)
    std = np.std(X_train, axis=0, ddof=ddof)
    std[std == 0] = 1
    return (X_train - mean) / std, (X_test - mean) / std


@normalize.solution
def _column_by_column(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    n, Z = len(X_train), np.vstack([X_train, X_test])
    for column in Z.T:
        column -= sum(column[:n]) / n
        if len(set(column[:n])) > 1:
            column /= (column[:n] @ column[:n] / (n - ddof)) ** 0.5
    return [Z[:n].tolist(), Z[n:].tolist()]


@normalize.solution
def _with_epsilon(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    return _divided(X_train, X_test, guarded(X_train.std(axis=0, ddof=ddof), 1e-8) + 1e-8)


def _divided(X_train: Matrix, X_test: Matrix, divisors: Any) -> Any:
    return tuple((X - X_train.mean(axis=0)) / divisors for X in (X_train, X_test))


_OWN = (
    "You scale the test rows by statistics of their own. "
    "Both matrices must go through the same map, learnt from the training rows alone."
)


@normalize.mistake(_OWN, name="uses_test_statistics")
def _own_both(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    return tuple(rescale(center(X), ddof=ddof) for X in (X_train, X_test))


@normalize.mistake(_OWN, name="uses_test_statistics")
def _own_mean(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    return tuple(center(X) / guarded(X_train.std(axis=0, ddof=ddof)) for X in (X_train, X_test))


@normalize.mistake(_OWN, name="uses_test_statistics")
def _own_deviation(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    return tuple(rescale(X - X_train.mean(axis=0), ddof=ddof) for X in (X_train, X_test))


@normalize.mistake("Your statistics include the test rows, which leaks them into training.")
def pools_train_and_test(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    Z = rescale(center(np.vstack([X_train, X_test])), ddof=ddof)
    return Z[: len(X_train)], Z[len(X_train) :]


@normalize.mistake(
    "Your test rows come back unchanged. If you take the statistics after scaling the training "
    "rows, they are 0 and 1."
)
def leaves_test_unscaled(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    return rescale(center(X_train), ddof=ddof), X_test


@normalize.mistake("You divide by zero in a constant column. The statement says what to do there.")
def divides_by_zero(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    return _divided(X_train, X_test, X_train.std(axis=0, ddof=ddof))


@normalize.mistake(CONSTANT)
def constant_column(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    return tuple(Z * (np.ptp(X_train, axis=0) > 0) for Z in normalize(X_train, X_test, ddof=ddof))


@normalize.mistake(PADDED, name="pads_divisor")
def _epsilon_alone(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    return _divided(X_train, X_test, X_train.std(axis=0, ddof=ddof) + 1e-8)


@normalize.mistake(PADDED, name="pads_divisor")
def _plus_one(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    return _divided(X_train, X_test, X_train.std(axis=0, ddof=ddof) + 1)


@normalize.mistake(PADDED, name="pads_divisor")
def _plus_a_little(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    return _divided(X_train, X_test, guarded(X_train.std(axis=0, ddof=ddof)) + 1e-4)


@normalize.mistake(THRESHOLD)
def small_spread_as_constant(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    return _divided(X_train, X_test, guarded(X_train.std(axis=0, ddof=ddof), 1e-3))


@normalize.mistake(VARIANCE)
def divides_by_variance(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    return _divided(X_train, X_test, guarded(X_train.var(axis=0, ddof=ddof)))


@normalize.mistake(WHOLE)
def whole_matrix(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    return tuple((X - X_train.mean()) / X_train.std(ddof=ddof) for X in (X_train, X_test))


@normalize.mistake(ROWS)
def wrong_axis(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    return tuple(rescale(center(X.T), ddof=ddof).T for X in (X_train, X_test))


@normalize.mistake(RANGE)
def scales_by_range(X_train: Matrix, X_test: Matrix) -> Any:
    low, width = X_train.min(axis=0), guarded(np.ptp(X_train, axis=0))
    return (X_train - low) / width, (X_test - low) / width


@normalize.mistake("You centre the columns, but do not divide them by their deviations.")
def only_centres(X_train: Matrix, X_test: Matrix) -> Any:
    return _divided(X_train, X_test, 1.0)


@normalize.mistake("You divide by the deviations, but do not subtract the means.")
def only_rescales(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    return tuple(X / guarded(X_train.std(axis=0, ddof=ddof)) for X in (X_train, X_test))


@normalize.mistake("You divide only the mean by the deviation. Check your brackets.")
def misplaces_brackets(X_train: Matrix, X_test: Matrix, *, ddof: Ddof) -> Any:
    shift = X_train.mean(axis=0) / guarded(X_train.std(axis=0, ddof=ddof))
    return X_train - shift, X_test - shift
