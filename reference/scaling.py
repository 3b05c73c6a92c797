"""Centring and scaling of columns. Each result has the shape of its argument."""

import numpy as np
from numpy.typing import ArrayLike

from .inputs import Array, as_matrix, check_columns, check_rows
from .linear import column_norms, split_means
from .options import Ddof, check_options


def center(X: ArrayLike) -> Array:
    """Return X − mean, column by column."""
    matrix = as_matrix("X", X)
    check_rows(X=matrix)
    return split_means(matrix)[1].reshape(np.shape(X))


def rescale(X: ArrayLike, *, ddof: Ddof = 0) -> Array:
    """Return X / std, column by column, without centring. A constant column stays as it is."""
    matrix = as_matrix("X", X)
    check_rows(X=matrix)
    scaled: Array = matrix / scale_divisors(split_means(matrix)[1], ddof)
    return scaled.reshape(np.shape(X))


def normalize(X_train: ArrayLike, X_test: ArrayLike, *, ddof: Ddof = 0) -> tuple[Array, Array]:
    """Return (X − mean) / std for X_train and X_test, both by the training mean and std.

    A column that is constant in training is only centred.
    """
    train, test = as_matrix("X_train", X_train), as_matrix("X_test", X_test)
    check_rows(X_train=train)
    check_columns(X_train=train, X_test=test)
    means, centred = split_means(train)
    divisors = scale_divisors(centred, ddof)
    Z_train, Z_test = centred / divisors, (test - means) / divisors
    return Z_train.reshape(np.shape(X_train)), Z_test.reshape(np.shape(X_test))


def scale_divisors(centred: Array, ddof: Ddof) -> Array:
    """Return √(Σx² / (n − ddof)) for each centred column, or 1 where it is constant."""
    check_options(ddof=ddof)
    deviations = column_norms(centred) / max(len(centred) - ddof, 1) ** 0.5
    return np.where(deviations > 0, deviations, 1.0)
