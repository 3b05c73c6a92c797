"""The linear algebra behind every fit. Arguments here have already been checked."""

import numpy as np

from .inputs import Array
from .options import Intercept, check_options

EPSILON = 2.0**-52


def split_means(values: Array) -> tuple[Array, Array]:
    """Return the column means and the centred values. A constant column becomes exactly zero."""
    shifted = values - values[0]
    offset = shifted.sum(axis=0) / len(values)
    return values[0] + offset, shifted - offset


def varying_columns(X: Array) -> Array:
    """Return a mask of the columns that are not constant."""
    return np.asarray((X[0] != X).any(axis=0))


def column_norms(values: Array) -> Array:
    """Return each column's Euclidean length, without overflow or underflow."""
    norms: Array = np.hypot.reduce(values, axis=0, initial=0.0)
    return norms


def column_units(values: Array) -> Array:
    """Return the divisors that give each nonzero column length 1."""
    norms = column_norms(values)
    units: Array = norms + (norms == 0)
    return units


def noise_level(matrix: Array) -> float:
    """Return the length below which a combination of unit columns is only rounding error."""
    return 4 * EPSILON * float(max(matrix.shape))


def qr_triangle(matrix: Array) -> Array:
    """Return R of matrix = QR: the same lengths and angles, in no more rows than columns."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def truncated_svd(centred: Array, units: Array) -> tuple[Array, Array, Array]:
    """Return the SVD of centred / units, without the directions that are rounding error.

    With the lengths before centring as units, the rank does not depend on any column's scale,
    and the digits lost to a large offset are not mistaken for information.
    """
    U, s, Vt = np.linalg.svd(centred / units, full_matrices=False)
    rank = np.count_nonzero(s > noise_level(centred))
    return U[:, :rank], s[:rank], Vt[:rank]


def fit_linear(X: Array, y: Array, penalty: float = 0.0) -> tuple[float, Array]:
    """Minimise RSS + penalty·‖slopes‖², and return (intercept, slopes).

    Of several minimisers, return the one with the shortest slopes.
    """
    p = X.shape[1]
    varying = varying_columns(X)
    if not varying.all():
        slopes = np.zeros(p)
        offset, slopes[varying] = fit_linear(X[:, varying], y, penalty)
        return offset, slopes
    x_mean, design = split_means(X)
    y_mean, target = split_means(y)
    units = column_units(X)
    if penalty:  # extra rows, placed first so that a huge penalty does not swamp the data's digits
        design = np.concatenate([penalty**0.5 * np.eye(p), design])
        target = np.concatenate([np.zeros(p), target])
        units = np.hypot(units, penalty**0.5)
    U, s, Vt = truncated_svd(design, units)
    inverse = (Vt.T / units[:, None] if len(s) == p else shortest_inverse(Vt * units)) / s
    slopes = inverse @ (target @ U)
    slopes += inverse @ ((target - design @ slopes) @ U)  # one step of iterative refinement
    return float(y_mean - x_mean @ slopes), slopes


def shortest_inverse(wide: Array) -> Array:
    """Return the pseudo-inverse of a matrix with independent rows, whatever its columns' scales."""
    order = np.argsort(-column_norms(wide))  # QR is accurate when the large rows come first
    Q, R = np.linalg.qr(wide.T[order])
    inverse: Array = np.linalg.solve(R, Q.T).T[np.argsort(order)]
    return inverse


def holdout_mse(X_train: Array, y_train: Array, X_test: Array, y_test: Array) -> float:
    """Return the test MSE of the least-squares fit to the training rows."""
    offset, slopes = fit_linear(X_train, y_train)
    return mean_square(y_test - offset - X_test @ slopes)


def polynomial_predictions(x: Array, y: Array, degree: int, x_new: Array) -> Array:
    """Return the least-squares polynomial through (x, y), evaluated at x_new."""
    # Powers of x mapped to [-1, 1] span the same polynomials, and are far better conditioned.
    low, high = x.min(), x.max()
    mapped = (np.concatenate([x, x_new]) - (low + high) / 2) / ((high - low) / 2 or 1.0)
    powers = np.vander(mapped, degree + 1, increasing=True)[:, 1:]
    offset, slopes = fit_linear(powers[: len(x)], y)
    predictions: Array = offset + powers[len(x) :] @ slopes
    return predictions


def mean_square(residuals: Array) -> float:
    """Return the mean of a vector's squares."""
    return float(residuals @ residuals) / len(residuals)


def join_weights(offset: float, slopes: Array, intercept: Intercept) -> Array:
    """Return w, with the intercept in its place."""
    check_options(intercept=intercept)
    return np.concatenate(([offset], slopes) if intercept == "first" else (slopes, [offset]))


def split_weights(w: Array, intercept: Intercept) -> tuple[float, Array]:
    """Return (intercept, slopes) from w."""
    check_options(intercept=intercept)
    if len(w) == 0:
        raise ValueError("w must hold at least the intercept")
    return (w[0], w[1:]) if intercept == "first" else (w[-1], w[:-1])
