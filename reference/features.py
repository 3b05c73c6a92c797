"""Feature maps for numbers, categories, text and images."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .inputs import Array, as_count, as_flat, as_floats, as_matrix, as_vector
from .options import Drop, Log, Powers, Ratio, Squares, Votes, Words, check_options


def log_features(X: ArrayLike, *, log: Log = "ln") -> Array:
    """Return ln(X), log10(X) or ln(1 + X), entry by entry, in the shape of X."""
    check_options(log=log)
    X = as_floats("X", X)
    bound = -1 if log == "log1p" else 0
    if (bound >= X).any():
        raise ValueError(f"{log} needs every entry of X to be greater than {bound}")
    logs: Array = np.log(X) if log == "ln" else np.log10(X) if log == "log10" else np.log1p(X)
    return logs


def polynomial_features(x: ArrayLike, degree: int, *, powers: Powers = "from_one") -> Array:
    """Return the columns x¹…xᵈ (from_one), x⁰…xᵈ (from_zero) or xᵈ…x¹ (descending)."""
    check_options(powers=powers)
    exponents = np.arange(0 if powers == "from_zero" else 1, as_count("degree", degree, 0) + 1)
    return as_vector("x", x)[:, None] ** (exponents[::-1] if powers == "descending" else exponents)


def interaction_features(X: ArrayLike, *, squares: Squares = "no") -> Array:
    """Return X's columns, then xᵢ·xⱼ for i < j (i ≤ j with squares), ordered by i, then j."""
    check_options(squares=squares)
    X = as_matrix("X", X)
    gap = 0 if squares == "yes" else 1
    return np.hstack([X, *(X[:, i, None] * X[:, i + gap :] for i in range(X.shape[1]))])


def ratio_feature(X: ArrayLike, *, ratio: Ratio = "bmi") -> Array:
    """Return a/b² (bmi), a/b (per_capita) or ln(a/b), for positive a = X[:, 0] and b = X[:, 1]."""
    check_options(ratio=ratio)
    X = as_matrix("X", X)
    if X.shape[1] < 2 or (X[:, :2] <= 0).any():
        raise ValueError("X must begin with two columns of positive numbers")
    a, b = X[:, 0], X[:, 1]
    feature: Array = a / b**2 if ratio == "bmi" else a / b
    return np.log(feature) if ratio == "log_per_capita" else feature


def one_hot(labels: ArrayLike, categories: ArrayLike, *, drop: Drop = "none") -> Array:
    """Return H[i, j] = 1 where labels[i] is categories[j], else 0, less the dropped column.

    Letter case matters. A label that is not among the categories gives a row of zeros.
    """
    check_options(drop=drop)
    labels_seen = as_strings("labels", labels)
    column_of = column_positions("categories", categories)
    encoded = np.zeros((len(labels_seen), len(column_of)))
    for row, label in enumerate(labels_seen):
        if label in column_of:
            encoded[row, column_of[label]] = 1
    return encoded if drop == "none" else encoded[:, 1:] if drop == "first" else encoded[:, :-1]


def bag_of_words(texts: ArrayLike, vocabulary: ArrayLike, *, words: Words = "counts") -> Array:
    """Return B[i, j] = how often vocabulary[j] occurs in texts[i].lower().split().

    presence caps each count at 1. frequency divides it by the number of words in the text,
    whether in the vocabulary or not. An empty text gives zeros.
    """
    check_options(words=words)
    documents = [text.lower().split() for text in as_strings("texts", texts)]
    column_of = column_positions("vocabulary", vocabulary)
    bag = np.zeros((len(documents), len(column_of)))
    for row, document in enumerate(documents):
        total = len(document) if words == "frequency" else 1
        for word, count in Counter(document).items():
            if word in column_of:
                bag[row, column_of[word]] = 1 if words == "presence" else count / total
    return bag


def orientation_histogram(image: ArrayLike, bins: int, *, votes: Votes = "magnitude") -> Array:
    """Return the votes of the interior pixels in equal bins of atan2(gy, gx) modulo 2π.

    gx = I[r, c+1] − I[r, c−1] and gy = I[r+1, c] − I[r−1, c]. A pixel's vote is √(gx² + gy²)
    (magnitude) or 1 (count). A bin includes its lower edge, and a zero gradient has angle 0.
    """
    check_options(votes=votes)
    image, bins = as_floats("image", image), as_count("bins", bins, 1)
    if image.ndim != 2:
        raise ValueError(f"image must have shape (rows, columns), not {image.shape}")
    gx = (image[1:-1, 2:] - image[1:-1, :-2]).ravel()
    gy = (image[2:, 1:-1] - image[:-2, 1:-1]).ravel()
    bin_of = np.floor(np.arctan2(gy, gx) / (2 * np.pi) * bins).astype(int) % bins
    weights = np.hypot(gx, gy) if votes == "magnitude" else None
    return np.bincount(bin_of, weights, minlength=bins).astype(float)


def as_strings(name: str, values: Any) -> list[str]:
    """Return a list of strings."""
    strings: list[str] = as_flat(name, np.asarray(values, dtype=object)).tolist()
    if not all(isinstance(item, str) for item in strings):
        raise ValueError(f"{name} must hold only strings")
    return strings


def column_positions(name: str, values: ArrayLike) -> dict[str, int]:
    """Map distinct strings to their positions."""
    strings = as_strings(name, values)
    positions = {string: column for column, string in enumerate(strings)}
    if len(positions) < len(strings):
        raise ValueError(f"{name} repeats {Counter(strings).most_common(1)[0][0]!r}")
    return positions
