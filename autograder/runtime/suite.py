"""Everything needed to judge one task under one choice of options."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from .compare import ACCURACY, Malformed, Wrong, conform, distance, require_finite
from .session import Call, request
from .wire import Supplied

REPLAYS = 3  # how many of the largest cases a random task answers again
FLOOR = 1e-12  # of the largest input: differences below it are rounding


@dataclass(frozen=True)
class Case:
    arguments: list[Any]
    expected: Any  # in `standard` form
    repeats: int = 1  # calls that share one advancing `rng`

    @cached_property
    def floor(self) -> float:
        arrays = [a for a in self.arguments if isinstance(a, np.ndarray) and a.dtype.kind == "f"]
        return FLOOR * max((float(np.abs(a).max(initial=0)) for a in arrays), default=1.0)

    @cached_property
    def size(self) -> int:
        return _size(self.arguments) + _size(self.expected)

    def reseeded(self) -> Case:
        arguments = [
            replace(a, seed=a.seed + 1) if isinstance(a, Supplied) else a for a in self.arguments
        ]
        return replace(self, arguments=arguments)


@dataclass(frozen=True)
class Mistake:
    name: str
    hint: str
    credit: float = 0.5
    # What it returns on the case of that number, None where it raises. A mistake without
    # outputs is named by the task's judge.
    output: Callable[[int], Any] | None = None


@dataclass(frozen=True)
class Suite:
    task: str
    parameters: list[str]
    cases: list[Case]  # smallest first
    seed: int
    accuracy: float = ACCURACY
    mistakes: Sequence[Mistake] = ()
    properties: dict[str, Callable[..., None]] = field(default_factory=dict)
    judge: Callable[..., None] | None = None  # (got, expected, *arguments), raising Wrong
    samples: Sequence[Case] = ()  # what a random task's distribution is tested on
    distribution: Callable[..., None] | None = None  # (results, *arguments), raising Wrong

    @cached_property
    def batch(self) -> list[Case]:
        """The cases, and for a random task its samples and the replays that test `rng`."""
        if not self.samples:
            return self.cases
        replays = self.cases[-REPLAYS:]
        # Repeated calls already show whether another state gives another result.
        others = [case.reseeded() for case in replays] if self.samples[0].repeats == 1 else []
        return [*self.cases, *self.samples, *replays, *others]

    @cached_property
    def frame(self) -> bytes:
        return self.request(self.batch)

    def request(self, cases: Sequence[Case], **flags: Any) -> bytes:
        return request(self.task, [(c.arguments, c.repeats) for c in cases], self.seed, **flags)

    def is_sample(self, case: Case) -> bool:
        return any(case is sample for sample in self.samples)

    def fault(self, case: Case, call: Call) -> Wrong | None:
        """What is wrong with a call, if anything."""
        if call.error:
            return Wrong(call.explanation)
        try:
            if self.is_sample(case):
                self._check_sample(case, call)
            else:
                self._check(case, call)
        except Wrong as wrong:
            return wrong
        return None

    def _check(self, case: Case, call: Call) -> None:
        got = conform(call.value, case.expected)
        if self.judge:
            require_finite(got)
            self.judge(got, case.expected, *_as_called(case, call))
        elif not distance(got, case.expected, case.floor) <= self.accuracy:
            require_finite(got)
            raise Wrong("The values differ from the expected ones.")

    def _check_sample(self, case: Case, call: Call) -> None:
        values = call.value if case.repeats > 1 else [call.value]
        if not isinstance(values, list) or len(values) != case.repeats:
            raise Malformed("The results could not be read.")
        results = [conform(value, case.expected) for value in values]
        assert self.distribution is not None
        self.distribution(results, *_as_called(case, call))


def _size(value: Any) -> int:
    if isinstance(value, (list, tuple)):
        return sum(map(_size, value))
    return value.size if isinstance(value, np.ndarray) else 1


def _as_called(case: Case, call: Call) -> list[Any]:
    """The arguments for a judge: no `rng`, and for a callback the stacked arrays it was given."""
    return [
        _recorded(argument.kind, call.recorded) if isinstance(argument, Supplied) else argument
        for argument in case.arguments
        if not (isinstance(argument, Supplied) and argument.kind == "rng")
    ]


def _recorded(kind: str, stacks: Any) -> Any:
    if isinstance(stacks, list) and not stacks:
        raise Wrong(f"`{kind}` was never called.")
    dimensions = {"fit": [3, 2], "statistic": [2]}[kind]
    if not (
        isinstance(stacks, list)
        and all(type(stack) is np.ndarray and stack.dtype.char == "d" for stack in stacks)
        and [stack.ndim for stack in stacks] == dimensions
        and len(stacks[0]) == len(stacks[-1]) > 0
    ):
        raise Wrong(f"`{kind}` was given arrays of different sizes. Each resample has n rows.")
    return tuple(stacks) if kind == "fit" else stacks[0]
