"""A public suite as bytes, so that the kit judges answers without holding a solution."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import fields
from functools import cache, partial
from typing import Any

import numpy as np

from .. import wire
from ..compare import parts
from ..suite import Case, Mistake, Suite

JUDGE, DISTRIBUTION = "kit_judge", "kit_distribution"

_AS_EXPECTED = "="
_SPARE_BITS = np.uint64(2**24 - 1)  # of a float's 52: clearing them changes it by under 4e-9


def property_name(number: int) -> str:
    return f"kit_property_{number}"


def freeze(suite: Suite, code: str, properties: Sequence[str]) -> bytes:
    """`code` defines the judge, the distribution check and the properties so described."""
    content = {field.name: getattr(suite, field.name) for field in fields(suite)} | {
        "cases": [_case(case) for case in suite.cases],
        "samples": [_case(case) for case in suite.samples],
        "mistakes": [[m.name, m.hint, m.credit, bool(m.output)] for m in suite.mistakes],
        "properties": list(properties),
        "judge": None,
        "distribution": None,
    }
    outputs = [
        [_compact(m.output(n), case, suite.accuracy) for n, case in enumerate(suite.cases)]
        if m.output
        else []
        for m in suite.mistakes
    ]
    return wire.dumps((code, content)) + b"".join(map(wire.dumps, outputs))


def thaw(data: bytes) -> Suite:
    stream = io.BytesIO(data)
    code, content = wire.receive(stream)
    functions: dict[str, Any] = {}
    exec(compile(code, "<public checks>", "exec"), functions)
    cases = [Case(*case) for case in content["cases"]]

    @cache
    def outputs() -> list[list[Any]]:  # read only when an answer is wrong
        return [wire.receive(stream) for _ in content["mistakes"]]

    def output(mistake: int, number: int) -> Any:
        value = outputs()[mistake][number]
        return cases[number].expected if isinstance(value, str) else value

    thawed = {
        "cases": cases,
        "samples": [Case(*case) for case in content["samples"]],
        "mistakes": [
            Mistake(name, hint, credit, partial(output, number) if has_output else None)
            for number, (name, hint, credit, has_output) in enumerate(content["mistakes"])
        ],
        "properties": {
            description: functions[property_name(number)]
            for number, description in enumerate(content["properties"])
        },
        "judge": functions.get(JUDGE),
        "distribution": functions.get(DISTRIBUTION),
    }
    return Suite(**content | thawed)


def _case(case: Case) -> list[Any]:
    return [getattr(case, field.name) for field in fields(case)]


def _compact(output: Any, case: Case, accuracy: float) -> Any:
    """A mistake's output in a form that compresses well. These are most of a kit's size."""
    if output is None:
        return None
    if any(part.dtype.kind not in "fiubU" for part in parts(output)):
        return np.empty(0)  # not numbers, so no answer is recognised by it
    if wire.dumps(output) == wire.dumps(case.expected):
        return _AS_EXPECTED
    if accuracy < 1e-7:
        return output
    if isinstance(output, np.ndarray):
        return _shortened(output)
    return type(output)(map(_shortened, output))


def _shortened(array: Any) -> Any:
    if array.dtype != np.float64:
        return array
    return np.asarray(array.view(np.uint64) & ~_SPARE_BITS).view(np.float64)
