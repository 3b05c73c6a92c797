import math
from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import (
    Answer,
    Inputs,
    Matrix,
    Rng,
    Vector,
    close,
    redraw_unless,
    sampled_from,
    task,
    tidy,
)
from fitgrade.exercises.options import Votes


@task(points=4, example=([[0, 1, 9, 0], [2, 4, 5, 0], [0, 5, 6, 0]], 4))
def orientation_histogram(image: Matrix, bins: int, *, votes: Votes) -> Vector:
    r"""Summarise an image by the directions of its gradients.

    `image` is a float matrix of at least 3 rows and 3 columns, and need not be square. For each
    interior pixel (r, c), which is one that is not on the border:

    - gx = image[r, c+1] - image[r, c-1] and gy = image[r+1, c] - image[r-1, c], with no halving;
    - its angle is atan2(gy, gx) modulo 2π, which lies in [0, 2π);
    - it casts {{ votes }}{{ ", sqrt(gx² + gy²)," if votes.value == "magnitude" else "" }} for the
      one bin that holds its angle.

    Bin k runs from 2πk / bins to 2π(k + 1) / bins. No gradient is zero, and no angle lies on the
    edge of a bin. Return the total vote of each bin as an array of shape (bins,), not normalised.

    Such histograms are the building block of SIFT: they describe a shape whatever its brightness.
    """
    return reference.orientation_histogram(image, bins, votes=votes)


@orientation_histogram.inputs(
    shape=sampled_from([(4, 5), (3, 3), (3, 8), (7, 3), (6, 6), (9, 5), (6, 11), (10, 10)]),
    bins=sampled_from([4, 1, 2, 3, 7, 8, 9, 13]),
    scale=sampled_from([10.0, 1.0, 255.0, 1e-3]),
)
def _inputs(rng: Rng, shape: tuple[int, int], bins: int, scale: float) -> Inputs:
    image = tidy(rng.random(shape) * scale, scale)
    if bins % 4 and scale > 1:  # a vertical gradient, which is then on no edge
        image[1, 2] = image[1, 0]
    gx, gy = _gradients(image)
    position = np.arctan2(gy, gx) / (2 * np.pi) % 1 * bins
    redraw_unless(np.abs(position - position.round()).min() > 1e-3)
    if image.size > 60 and bins > 4:  # an angle so near an edge that 3.14 for π moves it over
        redraw_unless((np.floor(position * np.pi / 3.14) > position).any())
    redraw_unless(np.hypot(gx, gy).min() > 0.02 * scale)
    return image, bins


@orientation_histogram.property
def _brightness_is_irrelevant(f: Answer, image: Matrix, bins: int) -> None:
    """adding a constant to every pixel changes nothing."""
    assert close(f(image + image.max(), bins), f(image, bins))


@orientation_histogram.property
def _total_is_fixed(f: Answer, image: Matrix, bins: int) -> None:
    """the votes add up to the same total for any number of bins."""
    assert close(f(image, bins).sum(), f(image, 1).sum())


@orientation_histogram.property
def _mirroring_reverses(f: Answer, image: Matrix, bins: int) -> None:
    """turning the image upside down, as image[::-1], reverses the order of the bins."""
    assert close(f(image[::-1], bins), f(image, bins)[::-1])


@orientation_histogram.solution
def _vectorised(image: Matrix, bins: int, *, votes: Votes) -> Any:
    gx = image[1:-1, 2:] - image[1:-1, :-2]
    gy = image[2:, 1:-1] - image[:-2, 1:-1]
    angles = np.arctan2(gy, gx) % (2 * np.pi)
    if votes == "count":
        return np.histogram(angles, bins, range=(0, 2 * np.pi))[0]
    return np.histogram(angles, bins, range=(0, 2 * np.pi), weights=np.sqrt(gx**2 + gy**2))[0]


@orientation_histogram.solution
def _loops(image: Matrix, bins: int, *, votes: Votes) -> Any:
    totals = [0.0] * bins
    for r in range(1, len(image) - 1):
        for c in range(1, len(image[0]) - 1):
            gx, gy = image[r][c + 1] - image[r][c - 1], image[r + 1][c] - image[r - 1][c]
            degrees = math.degrees(math.atan2(gy, gx)) % 360
            totals[int(degrees // (360 / bins))] += 1 if votes == "count" else math.hypot(gx, gy)
    return totals


def _gradients(image: Matrix) -> tuple[Matrix, Matrix]:
    return image[1:-1, 2:] - image[1:-1, :-2], image[2:, 1:-1] - image[:-2, 1:-1]


def _tally(image: Matrix, bins: int, votes: Votes, turns: Any) -> Any:
    """The histogram of directions that are given in whole turns. Any outside [0, 1] is lost."""
    weights = np.hypot(*_gradients(image)) if votes == "magnitude" else None
    return np.histogram(turns, bins, range=(0, 1), weights=weights)[0]


def _turns(image: Matrix) -> Any:
    gx, gy = _gradients(image)
    return np.arctan2(gy, gx) / (2 * np.pi)


@orientation_histogram.mistake("Your gx and gy are swapped. Check the axes, and atan2's order.")
def swaps_axes(image: Matrix, bins: int, *, votes: Votes) -> Any:
    return orientation_histogram(image.T, bins, votes=votes)


_SIGN = "One of your differences has the wrong sign. Check which pixel is subtracted from which."


@orientation_histogram.mistake(_SIGN, name="flips_gradient")
def _flips_gy(image: Matrix, bins: int, *, votes: Votes) -> Any:
    return orientation_histogram(image[::-1], bins, votes=votes)


@orientation_histogram.mistake(_SIGN, name="flips_gradient")
def _flips_gx(image: Matrix, bins: int, *, votes: Votes) -> Any:
    return orientation_histogram(image[:, ::-1], bins, votes=votes)


@orientation_histogram.mistake(
    "Your angles are half a turn off. Bins start at 0, not at -π, and adding π is not the same "
    "as taking the angle modulo 2π. Reversing both differences has this effect too."
)
def starts_at_minus_pi(image: Matrix, bins: int, *, votes: Votes) -> Any:
    return orientation_histogram(-image, bins, votes=votes)


_NEGATIVE = "atan2 gives angles from -π to π. Bring the negative ones into [0, 2π) before binning."


@orientation_histogram.mistake(_NEGATIVE, name="negative_angles")
def _lost(image: Matrix, bins: int, *, votes: Votes) -> Any:
    return _tally(image, bins, votes, _turns(image))


@orientation_histogram.mistake(_NEGATIVE, name="negative_angles")
def _cut_towards_zero(image: Matrix, bins: int, *, votes: Votes) -> Any:
    return _tally(image, bins, votes, (np.trunc(_turns(image) * bins) % bins + 0.5) / bins)


_HALF = "You treat opposite directions as one. The angle covers a full turn: use atan2, modulo 2π."


@orientation_histogram.mistake(_HALF, name="half_turn")
def _unsigned(image: Matrix, bins: int, *, votes: Votes) -> Any:
    return _tally(image, bins, votes, 2 * _turns(image) % 1)


@orientation_histogram.mistake(_HALF, name="half_turn")
def _modulo_pi(image: Matrix, bins: int, *, votes: Votes) -> Any:
    return _tally(image, bins, votes, _turns(image) % 0.5)


@orientation_histogram.mistake(_HALF, name="half_turn")
def _plain_arctan(image: Matrix, bins: int, *, votes: Votes) -> Any:
    return _tally(image, bins, votes, ((_turns(image) + 0.25) % 0.5 - 0.25) % 1)


@orientation_histogram.mistake("You round to the nearest bin edge. A bin starts at its edge.")
def rounds_to_bin(image: Matrix, bins: int, *, votes: Votes) -> Any:
    return _tally(image, bins, votes, (_turns(image) + 0.5 / bins) % 1)


@orientation_histogram.mistake(
    "Your bins span only the angles that occur. They must span 0 to 2π: give the range."
)
def range_from_data(image: Matrix, bins: int, *, votes: Votes) -> Any:
    weights = np.hypot(*_gradients(image)) if votes == "magnitude" else None
    return np.histogram(_turns(image) % 1, bins, weights=weights)[0]


@orientation_histogram.mistake(
    "Each bin keeps only one vote. `totals[indices] += votes` adds once for an index that "
    "repeats: use `np.add.at`, `np.bincount` or a loop."
)
def loses_repeats(image: Matrix, bins: int, *, votes: Votes) -> Any:
    totals = np.zeros(bins)
    weights = np.hypot(*_gradients(image)) if votes == "magnitude" else 1
    totals[(_turns(image) % 1 * bins).astype(int)] += weights
    return totals


@orientation_histogram.mistake(
    "Your histogram ends at the last bin that got a vote. `np.bincount` takes a `minlength`."
)
def drops_empty_bins(image: Matrix, bins: int, *, votes: Votes) -> Any:
    return np.trim_zeros(orientation_histogram(image, bins, votes=votes), "b")


_SCALED = "You normalise the histogram. Return the totals as they are."


@orientation_histogram.mistake(_SCALED, name="normalises")
def _unit_sum(image: Matrix, bins: int, *, votes: Votes) -> Any:
    totals = orientation_histogram(image, bins, votes=votes)
    return totals / totals.sum()


@orientation_histogram.mistake(_SCALED, name="normalises")
def _unit_length(image: Matrix, bins: int, *, votes: Votes) -> Any:
    totals = orientation_histogram(image, bins, votes=votes)
    return totals / np.linalg.norm(totals)


_BORDER = "Pixels on the border vote too. Only those with all four neighbours should."


@orientation_histogram.mistake(_BORDER, name="includes_border")
def _zero_padded(image: Matrix, bins: int, *, votes: Votes) -> Any:
    return orientation_histogram(np.pad(image, 1), bins, votes=votes)


@orientation_histogram.mistake(_BORDER, name="includes_border")
def _wrapped(image: Matrix, bins: int, *, votes: Votes) -> Any:
    return orientation_histogram(np.pad(image, 1, "wrap"), bins, votes=votes)


@orientation_histogram.mistake("You miss the last interior row and column. Check your ranges.")
def stops_early(image: Matrix, bins: int, *, votes: Votes) -> Any:
    return orientation_histogram(image[:-1, :-1], bins, votes=votes)


@orientation_histogram.mistake(
    "Your votes are half as large as they should be, as with `np.gradient`.", votes=["magnitude"]
)
def halves_gradient(image: Matrix, bins: int) -> Any:
    return orientation_histogram(image / 2, bins, votes="magnitude")


@orientation_histogram.mistake("Your votes are squared magnitudes.", votes=["magnitude"])
def omits_root(image: Matrix, bins: int) -> Any:
    weights = np.hypot(*_gradients(image)) ** 2
    return np.histogram(_turns(image) % 1, bins, range=(0, 1), weights=weights)[0]
