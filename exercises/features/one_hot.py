from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import (
    Answer,
    Inputs,
    Matrix,
    Rng,
    close,
    redraw_unless,
    sampled_from,
    task,
)
from fitgrade.exercises.options import Drop

_COLOURS = ["red", "dark red", "Blue", "green", "grey", "Gold", "teal", "amber", "plum", "Navy"]


@task(points=2, example=(["red", "blue", "Red", "green"], ["red", "green", "blue"]))
def one_hot(labels: list[str], categories: list[str], *, drop: Drop) -> Matrix:
    """Encode categories as columns of zeros and ones.

    `labels` is a list of n strings, and `categories` is a list of k >= 2 distinct strings.
    Return a matrix of shape (n, {{ "k" if drop.value == "none" else "k - 1" }}), with a row for
    each label and {{ drop }}, in the order of `categories`. An entry is 1 where the label equals
    the column's category, and 0 elsewhere.

    Letter case matters. A label that has no column gives a row of zeros, even if it is not in
    `categories` at all. A category keeps its column even if no label has it.

    Numbering the categories would invent an order among them, while this gives each its own weight.
    """
    return reference.one_hot(labels, categories, drop=drop)


@one_hot.inputs(
    n=sampled_from([4, 3, 5, 6, 12, 25]),
    k=sampled_from([3, 2, 4, 5, 6]),
    kind=sampled_from(["unseen", "unused", "twins", "plain", "one label", "nested", "short"]),
)
def _inputs(rng: Rng, n: int, k: int, kind: str) -> Inputs:
    stranger, *categories = rng.permutation(_COLOURS)[: k + 1].tolist()
    if kind == "twins":
        categories[-1] = categories[0].swapcase()
    redraw_unless(categories != sorted(categories))
    # The first and last categories lead, so that even a few labels show which one is dropped.
    pool = [categories[0], *categories[:0:-1]]
    if kind == "unseen":
        pool = [pool[1].swapcase(), *pool[:2], stranger, *pool[2:]]
    elif kind == "unused":
        pool.pop(rng.integers(k))
    elif kind == "nested":  # labels that nearly equal a category
        categories[1:1] = ["pale pink and white", "ink"]
        pool = ["pale pink", "pink", "inky", "Ink", "ink ", "pale pink and white dots", *pool[:2]]
        n = len(pool)
    elif kind == "short":  # an array of these labels has no room for a whole category
        pool = [category[:2] for category in pool]
    labels = rng.permutation([*pool, *rng.choice(pool, n)][:n]).tolist()
    return labels[:1] if kind == "one label" else labels, categories


@one_hot.property
def _rows_are_independent(f: Answer, labels: list[str], categories: list[str]) -> None:
    """a label's row is the same whatever the other labels are."""
    assert close(f([*categories, *labels], categories)[len(categories) :], f(labels, categories))


@one_hot.solution
def _comparisons(labels: list[str], categories: list[str], *, drop: Drop) -> Any:
    if drop == "first":
        categories = categories[1:]
    if drop == "last":
        categories = categories[:-1]
    return np.array([[float(label == category) for category in categories] for label in labels])


@one_hot.solution
def _identity_rows(labels: list[str], categories: list[str], *, drop: Drop) -> Any:
    k = len(categories)
    rows = [categories.index(label) if label in categories else k for label in labels]
    return _dropped(np.eye(k + 1, k, dtype=bool)[rows], drop)


def _dropped(H: Matrix, drop: Drop) -> Matrix:
    return H[:, 1:] if drop == "first" else H[:, :-1] if drop == "last" else H


@one_hot.mistake("Your columns are in sorted order. Keep the order of `categories`.")
def sorts_categories(labels: list[str], categories: list[str], *, drop: Drop) -> Any:
    return one_hot(labels, sorted(categories), drop=drop)


_INFERRED = (
    "Your columns depend on which labels occur. Take them from `categories` alone, "
    "so that training and test data get the same ones."
)


@one_hot.mistake(_INFERRED, name="columns_from_labels")
def _sorted_labels(labels: list[str], categories: list[str], *, drop: Drop) -> Any:
    return one_hot(labels, sorted(set(labels)), drop=drop)


@one_hot.mistake(_INFERRED, name="columns_from_labels")
def _as_they_appear(labels: list[str], categories: list[str], *, drop: Drop) -> Any:
    return one_hot(labels, list(dict.fromkeys(labels)), drop=drop)


@one_hot.mistake(_INFERRED, name="columns_from_labels")
def _only_present(labels: list[str], categories: list[str], *, drop: Drop) -> Any:
    return one_hot(labels, [c for c in categories if c in labels], drop=drop)


_UNSEEN = "You mishandle a label that is not in `categories`. It must give a row of zeros."


@one_hot.mistake(_UNSEEN, name="unseen_label")
def _raises(labels: list[str], categories: list[str], *, drop: Drop) -> Any:
    return _dropped(np.eye(len(categories))[[categories.index(label) for label in labels]], drop)


@one_hot.mistake(_UNSEEN, name="unseen_label")
def _skipped(labels: list[str], categories: list[str], *, drop: Drop) -> Any:
    return one_hot([label for label in labels if label in categories], categories, drop=drop)


@one_hot.mistake(_UNSEEN, name="unseen_label", drop=["none", "last"])
def _as_first(labels: list[str], categories: list[str], *, drop: Drop) -> Any:
    return one_hot([s if s in categories else categories[0] for s in labels], categories, drop=drop)


@one_hot.mistake(_UNSEEN, name="unseen_label", drop=["none", "first"])
def _as_last(labels: list[str], categories: list[str], *, drop: Drop) -> Any:
    known = [label if label in categories else categories[-1] for label in labels]
    return one_hot(known, categories, drop=drop)


_CASE = "You ignore letter case. Here 'Red' and 'red' are different labels."


@one_hot.mistake(_CASE, name="ignores_case")
def _every_match(labels: list[str], categories: list[str], *, drop: Drop) -> Any:
    return _dropped(np.array([[s.lower() == c.lower() for c in categories] for s in labels]), drop)


@one_hot.mistake(_CASE, name="ignores_case")
def _lowers_labels(labels: list[str], categories: list[str], *, drop: Drop) -> Any:
    return one_hot([label.lower() for label in labels], categories, drop=drop)


@one_hot.mistake(
    "The dropped category's column is still there, filled with zeros. Leave it out.",
    drop=["first", "last"],
)
def zeroes_dropped_column(labels: list[str], categories: list[str], *, drop: Drop) -> Any:
    position = 0 if drop == "first" else len(categories) - 1
    return np.insert(one_hot(labels, categories, drop=drop), position, 0, axis=1)


@one_hot.mistake("You drop a row. It is a category's column that goes.", drop=["first", "last"])
def drops_row(labels: list[str], categories: list[str], *, drop: Drop) -> Any:
    return _dropped(one_hot(labels, categories, drop="none").T, drop).T
