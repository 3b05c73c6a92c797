"""Whatever bytes or values a worker sends, judging them ends in a verdict."""

import contextlib
import io
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from fitgrade import exercises
from fitgrade.autograder.authoring.draws import draw_cases
from fitgrade.autograder.authoring.suites import build_suite
from fitgrade.autograder.runtime import wire
from fitgrade.autograder.runtime.display import show
from fitgrade.autograder.runtime.scoring import examine
from fitgrade.autograder.runtime.session import Call
from fitgrade.autograder.runtime.values import plain

quick = settings(derandomize=True, database=None, deadline=None, max_examples=60)
arrays = hnp.arrays(
    st.sampled_from([float, np.int64, bool, "U2"]),
    hnp.array_shapes(min_dims=0, min_side=0, max_side=3),
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | arrays,
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.lists(inner, max_size=4).map(tuple)
        | st.dictionaries(st.sampled_from("ab"), inner)
    ),
    max_leaves=8,
)


def through_the_wire(value):
    return wire.receive(io.BytesIO(wire.dumps(value)))


@quick
@given(values)
def test_values_cross_unchanged(value):
    assert wire.dumps(through_the_wire(value)) == wire.dumps(value)
    np.testing.assert_equal(through_the_wire(value), value)


@quick
@given(values, st.data())
def test_a_damaged_frame_is_refused_or_gives_plain_data(value, data):
    frame = bytearray(wire.dumps([np.ones(2), value]))
    frame[data.draw(st.integers(0, len(frame) - 1))] = data.draw(st.integers(0, 255))
    with contextlib.suppress(wire.WireError, EOFError):
        assert isinstance(wire.dumps(wire.receive(io.BytesIO(frame))), bytes)


@pytest.mark.parametrize(
    "header",
    [
        b'{"$array":"|O 1"}',
        b'{"$array":"<f8 -1"}',
        b'{"$array":"<f8 999999"}',
        b'{"$array":"<f8 999999 999999 0"}',
        b'[{"$array":"<f8 1"},{"$array":"<f8 1"}]',
        b"[" * 100_000,
    ],
)
def test_hostile_frames_are_refused(header):
    with pytest.raises(wire.WireError):
        wire.receive(io.BytesIO(struct.pack("<II", len(header), 8) + header + bytes(8)))


def test_a_large_frame_is_refused_before_it_is_read():
    with pytest.raises(wire.WireError):
        wire.receive(io.BytesIO(struct.pack("<II", 2, 2**31)))


@pytest.mark.parametrize("value", [list(range(10**6)), np.zeros((10**6, 0)), np.zeros(10**6)])
def test_a_large_result_crosses_as_a_description(value):
    assert len(wire.dumps(plain(value))) < 200
    through_the_wire(plain(value))


class Forger:
    """A worker that gives the same reply to every call."""

    def __init__(self, call):
        self.call = call

    def run(self, frame, count, helpers):
        return [self.call] * count


@pytest.mark.parametrize(
    "name", ["normalize", "forward_stepwise", "lasso", "kfold_indices", "bagging_predict"]
)
def test_any_constant_reply_is_judged_and_earns_nothing(name):
    task = exercises.load(name)
    options = {key: option.values[0] for key, option in task.options.items()}
    suite = build_suite(task, options, draw_cases(task.strategies, "key"), "key")

    @quick
    @given(values, values)
    def check(value, recorded):
        call = Call(through_the_wire(value), recorded=through_the_wire(recorded))
        assert examine(Forger(call), suite).credit == 0
        assert isinstance(show(call.value), str)

    check()
