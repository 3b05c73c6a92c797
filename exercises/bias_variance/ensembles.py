"""The predictions of many models, and the form in which their errors are reported."""

from typing import Any

import numpy as np

from fitgrade.autograder.authoring import Matrix, Rng, Vector, redraw_unless, tidy
from fitgrade.exercises.datasets import WHOLE, whole_numbers
from fitgrade.exercises.options import Report


def ensemble(rng: Rng, models: int, points: int, scale: float | None) -> Matrix:
    """Predictions whose variance is far above the rounding error of their squares."""
    if scale is WHOLE:  # some models agree everywhere, and all agree at the second point
        predictions = whole_numbers(rng, models, points)
        predictions[:, 1:2] = 2
        return predictions
    level = 300 if scale == 0.1 else rng.uniform(-5, 5)  # 300 is too far for single precision
    centres = level + 2 * rng.normal(size=points)
    spreads = rng.uniform(0.5, 2, points)
    spreads[2:3] /= 30
    predictions = rng.normal(centres, spreads, (models, points))
    redraw_unless(predictions.var(axis=0).mean() > 0.05)
    return tidy(predictions * scale, scale)


def reported(report: Report, *per_point: Vector) -> tuple[Any, ...]:
    return tuple(np.mean(part) for part in per_point) if report == "averaged" else per_point
