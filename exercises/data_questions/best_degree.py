import numpy as np
from numpy.polynomial.chebyshev import chebvander

from fitgrade.autograder.authoring import Dataset, Matrix, Rng, Vector, question, redraw_unless
from fitgrade.exercises.data_questions.building import in_random_units, with_answer

DEGREES = [1, 2, 3, 4, 5]
ROWS = 16  # for training, and as many for validation: overfitting shows only on few rows
NOISE = 0.03
MARGIN = 1.2  # every other degree has at least this many times the error
POOLED_MARGIN = 1.05  # leaving one out of all the rows, where one more weight costs little


@question(points=3, choices=DEGREES)
def best_degree(rng: Rng) -> Dataset:
    """Find the polynomial degree that generalises best.

    The file has the columns `x`, `y` and `validation`, which is 0 in a training row and 1 in a
    validation row. For each degree from 1 to 5, fit a polynomial in x, with an intercept, to the
    training rows by least squares. The answer is the degree whose fit has the least mean squared
    error on the validation rows, which cover a somewhat wider range of x.

    Training error falls with every added power, so only rows that the fit has not seen can tell
    signal from noise.
    """
    return with_answer(rng, int(rng.choice(DEGREES)), _columns)


def _columns(rng: Rng, answer: int) -> dict[str, Vector]:
    # Points crowd towards both ends, where a fit with some rows held out is least stable.
    t = np.cos(np.pi * (np.tile(np.arange(ROWS), 2) + rng.uniform(0.1, 0.9, 2 * ROWS)) / ROWS)
    t[:ROWS] *= 0.7  # validation reaches further out, where a needless power does most harm
    basis = chebvander(t, max(DEGREES))
    weights = np.append(rng.uniform(-0.4, 0.4, answer), rng.choice([-1, 1]))
    y = in_random_units(rng, basis[:, : answer + 1] @ weights + NOISE * _noise(rng, basis, answer))

    held_out = np.empty(len(DEGREES))
    for i, degree in enumerate(DEGREES):
        A = basis[:, : degree + 1]
        fitted = A[ROWS:] @ np.linalg.lstsq(A[:ROWS], y[:ROWS], rcond=None)[0]
        held_out[i] = np.mean((y[ROWS:] - fitted) ** 2)
    _require_lead(held_out, answer, MARGIN)
    _require_lead(_leave_one_out(basis[:ROWS], y[:ROWS]), answer, MARGIN)
    _require_lead(_leave_one_out(basis, y), answer, POOLED_MARGIN)

    x = (rng.uniform(-1, 1) + rng.uniform(2, 4) * t).round(4)
    order = rng.permutation(2 * ROWS)
    return {"x": x[order], "y": y[order], "validation": (order >= ROWS).astype(int)}


def _noise(rng: Rng, basis: Matrix, degree: int) -> Vector:
    """Noise on which every method agrees that higher powers do not help.

    Each has a t-statistic below 1 in the training rows, and of 0 in all the rows together.
    """
    train, validation = basis[:ROWS], basis[ROWS:]
    higher = np.linalg.qr(train)[0][:, degree + 1 :]
    lure = higher @ (
        rng.uniform(0.55, 0.65, higher.shape[1]) * rng.choice([-1, 1], higher.shape[1])
    )
    cancelling = np.linalg.lstsq(validation.T, -train.T @ lure, rcond=None)[0]
    return np.append(lure + _scatter(rng, train), cancelling + _scatter(rng, validation))


def _scatter(rng: Rng, basis: Matrix) -> Vector:
    """Residuals of variance 1 that no column of the basis explains."""
    rest = np.linalg.qr(basis, "complete")[0][:, basis.shape[1] :]
    amounts = rng.normal(size=rest.shape[1])
    return np.asarray(rest @ amounts / np.sqrt(np.mean(amounts**2)))


def _leave_one_out(basis: Matrix, y: Vector) -> Vector:
    """The leave-one-out error of each degree."""
    Q = np.linalg.qr(basis)[0]
    fitted, leverage = np.cumsum(Q * (y @ Q), axis=1), np.cumsum(Q**2, axis=1)
    return np.asarray(np.mean(((y[:, None] - fitted) / (1 - leverage)) ** 2, axis=0)[DEGREES])


def _require_lead(errors: Vector, answer: int, margin: float) -> None:
    position = DEGREES.index(answer)
    redraw_unless(np.delete(errors, position).min() > margin * errors[position])
