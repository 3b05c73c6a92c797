"""Data for polynomial fits, and the right and wrong ways to make them."""

from typing import Any

import numpy as np

from fitgrade.autograder.authoring import Matrix, Rng, Vector, redraw_unless, tidy

MAX_CONDITION = 1e3  # of raw powers: the normal equations then lose at most about 1e-10
NO_INTERCEPT = "Your polynomials have no constant term. Each fit needs an intercept."
REVERSED = (
    "You evaluate the coefficients in the reverse of the order in which you fitted them. "
    "Check which end holds the highest power."
)
TOP_POWER = "Your fit uses only the highest power of x. A polynomial has all the lower ones too."
OWN_SCALING = (
    "You standardize the test points by their own statistics. "
    "They must go through the same transformation as the training points."
)


def interval(rng: Rng, degree: int, reach: float) -> tuple[float, float]:
    """A centre and a half-width, such that x**degree is of about the size `reach`."""
    width = reach ** (1 / degree)
    return rng.uniform(-1.5, 1.5) * width / degree, width


def spread(rng: Rng, n: int, centre: float, width: float) -> Vector:
    """Shuffled points that cover the interval without clumps."""
    unit = (rng.permutation(n) + rng.uniform(0.1, 0.9, n)) * 2 / n - 1
    return tidy(centre + width * unit, width)


def noisy_curve(
    rng: Rng, sizes: list[int], degree: int, reach: float, scale: float
) -> list[tuple[Vector, Vector]]:
    """One (x, y) sample of each size, from a curve that no polynomial follows exactly."""
    centre, width = interval(rng, degree, reach)
    level, frequency, phase = rng.uniform([-4, 1.5, 0], [4, 4, 2 * np.pi])
    samples = []
    for n in sizes:
        x = spread(rng, n, centre, width)
        y = level + 2 * np.sin(frequency * (x - centre) / width + phase) + rng.normal(0, 0.7, n)
        samples.append((x, tidy(y * scale, scale)))
    return samples


def with_repeats(x: Vector) -> Vector:
    """The points, with one moved to 0 if they surround it, and with a fifth of them repeated."""
    x = x.copy()
    x[np.abs(x).argmin()] *= x.min() * x.max() > 0
    repeats = max(len(x) // 5, 1)
    x[-repeats:] = x[:repeats]
    return x + 0.0  # which leaves no -0.0


def require_conditioned(x: Any, degree: int) -> None:
    """`x` holds the points of one fit, or those of several in its rows."""
    redraw_unless(np.max(np.linalg.cond(powers(x, degree))) <= MAX_CONDITION)


def powers(x: Any, degree: int) -> Matrix:
    """The powers 0 to degree, along a new last axis."""
    return np.asarray(x[..., None] ** np.arange(degree + 1))


def fitted(x: Vector, y: Vector, degree: int, x_new: Vector, slip: str = "") -> Any:
    """The least-squares polynomial at x_new, or what a `slip` makes of it."""
    if slip == "own_scaling":
        x, x_new = ((points - points.mean()) / points.std() for points in (x, x_new))
    kept: Any = {"no_intercept": slice(1, None), "top_power": [0, degree]}.get(slip, slice(None))
    w = np.linalg.lstsq(powers(x, degree)[:, kept], y, rcond=None)[0]
    return powers(x_new, degree)[:, kept] @ (w[::-1] if slip == "reversed" else w)
