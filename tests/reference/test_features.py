"""Feature maps and scaling, against scikit-learn, SciPy and small worked examples."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, stats
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

from fitgrade import reference

X = np.random.default_rng(0).normal(3, 2, size=(9, 4))


@pytest.mark.parametrize(
    ("log", "x"), [("ln", [1, np.e]), ("log10", [1, 10]), ("log1p", [0, np.e - 1])]
)
def test_log_features(log, x):
    assert_allclose(reference.log_features([x], log=log), [[0, 1]])


def test_polynomial_features():
    powers = PolynomialFeatures(3).fit_transform(X[:, :1])
    assert_allclose(reference.polynomial_features(X[:, 0], 3), powers[:, 1:])
    assert_allclose(reference.polynomial_features(X[:, 0], 3, powers="from_zero"), powers)
    assert_allclose(
        reference.polynomial_features(X[:, 0], 3, powers="descending"), powers[:, :0:-1]
    )


def test_powers_of_integers_do_not_overflow():
    assert_allclose(reference.polynomial_features([10**6], 4), [[1e6, 1e12, 1e18, 1e24]])


@pytest.mark.parametrize("squares", ["no", "yes"])
@pytest.mark.parametrize("p", [1, 4])
def test_interaction_features(squares, p):
    expansion = PolynomialFeatures(interaction_only=squares == "no", include_bias=False)
    features = reference.interaction_features(X[:, :p], squares=squares)
    assert_allclose(features, expansion.fit_transform(X[:, :p]))


@pytest.mark.parametrize(
    ("ratio", "expected"), [("bmi", 3), ("per_capita", 6), ("log_per_capita", np.log(6))]
)
def test_ratio_feature(ratio, expected):
    assert_allclose(reference.ratio_feature([[12, 2, -1]], ratio=ratio), [expected])


@pytest.mark.filterwarnings("ignore:Found unknown categories")
@pytest.mark.parametrize(("drop", "dropped"), [("none", None), ("first", ["c"]), ("last", ["b"])])
def test_one_hot(drop, dropped):
    labels, categories = ["b", "A", "c", "a", "b"], ["c", "a", "b"]
    encoder = OneHotEncoder(categories=[categories], drop=dropped, handle_unknown="ignore")
    expected = encoder.fit_transform([[label] for label in labels]).toarray()
    assert_array_equal(reference.one_hot(labels, categories, drop=drop), expected)


def test_bag_of_words():
    texts, vocabulary = ["The cat, the\tcat cats", "", "dog"], ["the", "dog", "cat"]
    counts = CountVectorizer(vocabulary=vocabulary, token_pattern=r"\S+").transform(texts).toarray()
    expected = {"counts": counts, "presence": counts > 0, "frequency": counts / [[5], [1], [1]]}
    for words, bag in expected.items():
        assert_allclose(reference.bag_of_words(texts, vocabulary, words=words), bag)


@pytest.mark.parametrize("votes", ["magnitude", "count"])
def test_orientation_histogram(votes):
    gy, gx = (ndimage.correlate1d(X, [-1, 0, 1], axis)[1:-1, 1:-1] for axis in (0, 1))
    weights = np.hypot(gx, gy) if votes == "magnitude" else None
    expected, _ = np.histogram(np.arctan2(gy, gx) % (2 * np.pi), 7, (0, 2 * np.pi), weights=weights)
    assert_allclose(reference.orientation_histogram(X, 7, votes=votes), expected)


def test_an_angle_just_below_zero_votes_in_the_last_bin():
    image = [[0, 1e-30, 0], [0, 0, 1], [0, 0, 0]]
    assert reference.orientation_histogram(image, 4).tolist() == [0, 0, 0, 1]


def test_scaling_agrees_with_scikit_learn():
    train, test = np.insert(X, 1, 0.1, axis=1), np.insert(X[:3] + 1, 1, 7, axis=1)
    centred = StandardScaler(with_std=False).fit_transform(train)
    assert_allclose(reference.center(train), centred, atol=1e-14)
    assert_allclose(reference.rescale(train), StandardScaler(with_mean=False).fit_transform(train))
    scaler = StandardScaler().fit(train)
    for Z, original in zip(reference.normalize(train, test), (train, test), strict=True):
        assert_allclose(Z, scaler.transform(original), atol=1e-14)


def test_scaling_with_the_sample_deviation():
    assert_allclose(reference.rescale(X, ddof=1), X / stats.tstd(X))
    assert_allclose(reference.normalize(X, X + 1, ddof=1)[1], stats.zmap(X + 1, X, ddof=1))
    assert reference.rescale([[2, 3]], ddof=1).tolist() == [[2, 3]]


def test_scaling_keeps_a_vector_flat():
    assert reference.center([1, 3]).tolist() == [-1, 1]
    assert_allclose(reference.rescale([0, 4]), [0, 2])
    assert [Z.shape for Z in reference.normalize([1, 3], [5])] == [(2,), (1,)]
