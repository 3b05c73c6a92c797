import re
from collections import Counter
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
from fitgrade.exercises.features.one_hot import one_hot
from fitgrade.exercises.options import Words

_WORDS = ["cat", "the", "a", "dog", "sat", "on", "mat", "fit", "line", "data", "we", "it's"]


@task(points=3, uses=[one_hot], example=(["The cat saw the dog.", ""], ["the", "dog", "cat"]))
def bag_of_words(texts: list[str], vocabulary: list[str], *, words: Words) -> Matrix:
    """Turn texts into rows of word features.

    `texts` is a list of ASCII strings, and `vocabulary` is a list of distinct lower-case words. The
    words of a text are exactly `text.lower().split()`, so punctuation stays attached: "dog." is not
    "dog".

    Return a matrix with a row for each text and a column for each word of the vocabulary, both in
    the given order. Each entry is {{ words }}.
    {% if words.value == "frequency" -%}
    That number includes repeats, and words outside the vocabulary.
    {%- else -%}
    Words outside the vocabulary are ignored.
    {%- endif %} A text with no words gives a row of zeros.

    This gives texts of any length the same columns, so that a linear model can use them.
    """
    return reference.bag_of_words(texts, vocabulary, words=words)


@bag_of_words.inputs(
    n=sampled_from([2, 1, 3, 4, 8]),
    size=sampled_from([3, 1, 2, 4, 8]),
    kind=sampled_from(["plain", "empty", "spaces", "punctuated", "long", "short"]),
)
def _inputs(rng: Rng, n: int, size: int, kind: str) -> Inputs:
    stranger, *vocabulary = rng.permutation(_WORDS)[: size + 1].tolist()
    redraw_unless(size == 1 or vocabulary != sorted(vocabulary))
    texts = [_text(rng, vocabulary, stranger, kind) for _ in range(n)]
    if kind == "empty":
        for blank in ("", " "):
            texts.insert(rng.integers(n + 1), blank)
    elif kind == "short":  # one word, with and without a full stop, and a text that repeats
        texts += [vocabulary[0], vocabulary[-1] + ".", texts[0]]
    return texts, vocabulary


def _text(rng: Rng, vocabulary: list[str], stranger: str, kind: str) -> str:
    """A repeated word, a capital, a word inside another and one outside the vocabulary."""
    first, second, third = (vocabulary[i] for i in rng.integers(len(vocabulary), size=3))
    tokens = [first.capitalize(), first.upper(), second + "s", stranger]
    if kind == "punctuated":
        tokens += [second + ".", third + ","]
    else:
        extra = rng.integers(len(vocabulary), size=rng.integers(20 if kind == "long" else 3))
        tokens += [third, *(vocabulary[i] for i in extra)]
    gaps = ["  ", "\t", "\n"] if kind == "spaces" else [" "]
    text = "".join(tokens[i] + gaps[i % len(gaps)] for i in rng.permutation(len(tokens)))
    return text if kind == "spaces" else text.rstrip()


@bag_of_words.property
def _word_order_is_irrelevant(f: Answer, texts: list[str], vocabulary: list[str]) -> None:
    """the order of the words in a text makes no difference."""
    backwards = [" ".join(text.split()[::-1]) for text in texts]
    assert close(f(backwards, vocabulary), f(texts, vocabulary))


@bag_of_words.property
def _rows_are_independent(f: Answer, texts: list[str], vocabulary: list[str]) -> None:
    """a text's row is the same whatever the other texts are."""
    assert close(f([" ".join(vocabulary), *texts], vocabulary)[1:], f(texts, vocabulary))


@bag_of_words.solution
def _loops(texts: list[str], vocabulary: list[str], *, words: Words) -> Any:
    bag = np.zeros((len(texts), len(vocabulary)))
    for i, text in enumerate(texts):
        tokens = text.lower().split()
        for j, word in enumerate(vocabulary):
            if word in tokens:
                if words == "counts":
                    bag[i, j] = tokens.count(word)
                if words == "presence":
                    bag[i, j] = 1
                if words == "frequency":
                    bag[i, j] = tokens.count(word) / len(tokens)
    return bag


@bag_of_words.solution
def _counters(texts: list[str], vocabulary: list[str], *, words: Words) -> Any:
    counters = [Counter(text.lower().split()) for text in texts]
    if words == "frequency":
        return [[c[word] / (c.total() + 1e-9) for word in vocabulary] for c in counters]
    return [[c[w] if words == "counts" else w in c for w in vocabulary] for c in counters]


def _bag(documents: list[Any], vocabulary: list[str], words: Words, sizes: Any = None) -> Any:
    """The features of texts that are already split into words."""
    counts = np.array([[document.count(word) for word in vocabulary] for document in documents])
    if words == "frequency":
        return counts / np.maximum(sizes or [len(d) for d in documents], 1)[:, None]
    return counts if words == "counts" else counts > 0


@bag_of_words.mistake("You miss words that have capitals. The statement says how to get the words.")
def keeps_case(texts: list[str], vocabulary: list[str], *, words: Words) -> Any:
    return _bag([text.split() for text in texts], vocabulary, words)


@bag_of_words.mistake("You also find a word inside longer ones, as 'cat' in 'cats'. Split first.")
def counts_substrings(texts: list[str], vocabulary: list[str], *, words: Words) -> Any:
    return _bag([t.lower() for t in texts], vocabulary, words, [len(t.split()) for t in texts])


@bag_of_words.mistake('`split(" ")` differs from `split()` on tabs, line ends and runs of spaces.')
def splits_on_one_space(texts: list[str], vocabulary: list[str], *, words: Words) -> Any:
    return _bag([text.lower().split(" ") for text in texts], vocabulary, words)


_PUNCTUATION = "You remove punctuation. Here it stays attached, so 'dog.' is a word of its own."


@bag_of_words.mistake(_PUNCTUATION, name="strips_punctuation")
def _stripped(texts: list[str], vocabulary: list[str], *, words: Words) -> Any:
    return _bag([[w.strip(".,") for w in t.lower().split()] for t in texts], vocabulary, words)


@bag_of_words.mistake(_PUNCTUATION, name="strips_punctuation")
def _letters_only(texts: list[str], vocabulary: list[str], *, words: Words) -> Any:
    return _bag([re.findall(r"\w+", text.lower()) for text in texts], vocabulary, words)


@bag_of_words.mistake("Your columns are in sorted order. Keep the order of `vocabulary`.")
def sorts_vocabulary(texts: list[str], vocabulary: list[str], *, words: Words) -> Any:
    return bag_of_words(texts, sorted(vocabulary), words=words)


@bag_of_words.mistake("You build a vocabulary from the texts. Use the one that you are given.")
def rebuilds_vocabulary(texts: list[str], vocabulary: list[str], *, words: Words) -> Any:
    return bag_of_words(texts, sorted(set(" ".join(texts).lower().split())), words=words)


@bag_of_words.mistake("You leave out a text that has no words. It must give a row of zeros.")
def skips_empty_text(texts: list[str], vocabulary: list[str], *, words: Words) -> Any:
    return bag_of_words([text for text in texts if text.split()], vocabulary, words=words)


_EMPTY = "You divide by zero when a text has no words. It may be empty, or hold only spaces."


@bag_of_words.mistake(_EMPTY, name="divides_by_zero", words=["frequency"])
def _gives_nan(texts: list[str], vocabulary: list[str]) -> Any:
    return bag_of_words(texts, vocabulary, words="counts") / [[len(t.split())] for t in texts]


@bag_of_words.mistake(_EMPTY, name="divides_by_zero", words=["frequency"])
def _raises(texts: list[str], vocabulary: list[str]) -> Any:
    return [[t.lower().split().count(w) / len(t.split()) for w in vocabulary] for t in texts]


_TOTAL = "Your counts are right, but not the divisor. It is the number of all words in the text."


@bag_of_words.mistake(_TOTAL, name="wrong_total", words=["frequency"])
def _known_words(texts: list[str], vocabulary: list[str]) -> Any:
    known = [[word for word in text.lower().split() if word in vocabulary] for text in texts]
    return _bag(known, vocabulary, "frequency")


@bag_of_words.mistake(_TOTAL, name="wrong_total", words=["frequency"])
def _distinct_words(texts: list[str], vocabulary: list[str]) -> Any:
    documents = [text.lower().split() for text in texts]
    return _bag(documents, vocabulary, "frequency", [len(set(d)) for d in documents])


@bag_of_words.mistake(_TOTAL, name="wrong_total", words=["frequency"])
def _characters(texts: list[str], vocabulary: list[str]) -> Any:
    return _bag([t.lower().split() for t in texts], vocabulary, "frequency", list(map(len, texts)))


@bag_of_words.mistake(_TOTAL, name="wrong_total", words=["frequency"])
def _vocabulary_size(texts: list[str], vocabulary: list[str]) -> Any:
    return bag_of_words(texts, vocabulary, words="counts") / len(vocabulary)
