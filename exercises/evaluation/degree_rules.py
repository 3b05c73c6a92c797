"""Right and wrong rules for choosing a degree, and data that tells them apart.

Everything here works on many responses at once, since only a few of them split two close rules.
Errors have the shape (responses, degrees, folds).
"""

from typing import Any

import numpy as np

from fitgrade.autograder.authoring import Matrix, Vector, redraw_unless
from fitgrade.exercises.evaluation.polynomials import powers
from fitgrade.exercises.options import Rule
from fitgrade.exercises.selection.shared import LEAST_LEAD

MARGIN = 2e-3  # of the least mean error: how far every decision is from going the other way


def training_rows(folds: Matrix) -> Matrix:
    return np.array([np.delete(folds, fold, axis=0).ravel() for fold in range(len(folds))])


def held_out_residuals(
    x: Vector, Y: Matrix, degrees: list[int], folds: Matrix, lowest: int = 0
) -> Any:
    """Shape (responses, degrees, folds, rows), for fits with the powers from `lowest` up."""
    train, A = training_rows(folds), powers(x, degrees[-1])[:, lowest:]
    # The leading columns of one factorisation serve each lower degree.
    Q, R = np.linalg.qr(A[train])
    basis, weights = A[folds] @ np.linalg.inv(R), Q.transpose(0, 2, 1) @ Y[train]
    sizes = np.add(degrees, 1 - lowest)
    fits = np.array([basis[..., :size] @ weights[:, :size] for size in sizes])
    return np.moveaxis(Y[folds] - fits, -1, 0)


def choices(residuals: Any, rule: Rule) -> dict[str, Any]:
    """The position chosen for each response, by the "right" rule and by wrong ones."""
    errors = np.mean(residuals**2, axis=-1)
    means, k = errors.mean(axis=-1), errors.shape[-1]
    chosen = {
        "right": _choice(errors, rule),
        "other_rule": _choice(errors, "one_se" if rule == "min" else "min"),
        "root": _choice(np.sqrt(errors), rule),
        "absolute": _choice(np.abs(residuals).mean(axis=-1), rule),
    }
    if rule == "min":
        return chosen | {
            "first_dip": (np.diff(means, append=np.inf) > 0).argmax(axis=1),
            "median": np.median(errors, axis=-1).argmin(axis=1),
            "first_fold": errors[..., 0].argmin(axis=1),
            "last_fold": errors[..., -1].argmin(axis=1),
        }
    se = standard_error(errors)
    allowances = {
        "ddof_0": se * np.sqrt((k - 1) / k),
        "over_k": se / np.sqrt(k),
        "root_k_minus_one": se * np.sqrt(k / (k - 1)),
        "no_root": se * np.sqrt(k),
        "no_root_ddof_0": se * np.sqrt(k - 1),
        "across_degrees": means.std(axis=1, ddof=1, keepdims=True) / np.sqrt(k),
        "own": errors.std(axis=-1, ddof=1) / np.sqrt(k),
    }
    return chosen | {
        name: within(means, extra).argmax(axis=1) for name, extra in allowances.items()
    }


def standard_error(errors: Any) -> Any:
    """That of each response's best degree, as a column."""
    best = errors[np.arange(len(errors)), errors.mean(axis=-1).argmin(axis=1)]
    return best.std(axis=1, ddof=1, keepdims=True) / np.sqrt(best.shape[1])


def within(means: Matrix, allowance: Any) -> Any:
    return means <= means.min(axis=1, keepdims=True) + allowance


def telling_response(residuals: Any, rule: Rule, trap: int, place: int) -> int:
    """A response on which the wrong rule of number `trap` fails, and no right method can.

    Of those, take one whose answer is nearest to `place`, so that no position is usually right,
    and then one that few other wrong rules fail, so that the mistake can be named.
    """
    chosen = choices(residuals, rule)
    right = chosen.pop("right")
    fails = np.array(list(chosen.values())) != right
    eligible = fails[trap % len(fails)] & _clear(np.mean(residuals**2, axis=-1))
    redraw_unless(eligible.any())
    cost = len(fails) * np.abs(right - place) + fails.sum(axis=0)
    return int(np.where(eligible, cost, np.inf).argmin())


def _choice(errors: Any, rule: Rule) -> Any:
    allowance = standard_error(errors) if rule == "one_se" else 0.0
    return within(errors.mean(axis=-1), allowance).argmax(axis=1)


def _clear(errors: Any) -> Any:
    """Whether both rules decide with a margin."""
    means = np.sort(errors.mean(axis=-1))
    least = means[:, :1]
    gaps = np.hstack([means[:, 1:] - least, means - least - standard_error(errors)])
    return (np.abs(gaps) > MARGIN * least + LEAST_LEAD).all(axis=1)
