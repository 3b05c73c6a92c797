"""The loop that runs beside student code. It calls answers and reports; it judges nothing."""

from __future__ import annotations

import builtins
import gc
import io
import os
import random
import sys
import warnings
from collections.abc import Callable
from typing import Any, BinaryIO

import numpy as np

from . import wire
from .loader import Program
from .recorders import Recorder, supply
from .source import Source
from .values import plain

MAX_PRINTED = 1_000


def serve(requests: BinaryIO, replies: BinaryIO, beat: Callable[[], None]) -> None:
    """Open the hand-in that the first request holds, then call its answers until input ends."""
    warnings.simplefilter("ignore")
    gc.set_threshold(20_000)  # parsing makes many objects, and no garbage
    try:
        worker = _Worker(requests, replies, beat)
        while True:
            worker.reply({"calls": worker.run(**wire.receive(requests))})
    except EOFError:
        return


def warm_up() -> None:
    """Pay once, before any fork, for what NumPy and Python set up on first use."""
    X = np.random.default_rng(0).normal(size=(6, 2))
    np.linalg.lstsq(X, X.std(axis=1), rcond=None)
    wire.receive(io.BytesIO(wire.dumps(plain((np.unique(X), np.median(X))))))


class _Worker:
    def __init__(self, requests: BinaryIO, replies: BinaryIO, beat: Callable[[], None]) -> None:
        self.requests, self.replies, self.beat = requests, replies, beat
        self.printer = _Printer()
        builtins.print = self.printer
        opening = wire.receive(requests)
        self.program = Program(
            Source(**opening["source"]), opening["tasks"], opening["allow"], opening["forbid"]
        )
        self.reply({task: self.survey(task, opening) for task in opening["survey"]})

    def reply(self, message: object) -> None:
        wire.send(self.replies, wire.dumps(message))

    def survey(self, task: str, opening: dict[str, Any]) -> dict[str, Any]:
        """What can be said of an answer without running any of it."""
        if problem := self.program.problem(task):
            return {"status": problem.status, "message": problem.message, "blank": problem.blank}
        if task in opening["literals"]:
            value = self.program.literal(task)
            return {"literal": plain(list(value) if isinstance(value, set) else value)}
        return {"calls": sorted(self.program.calls(task))}

    def run(
        self,
        task: str,
        cases: list[tuple[list[Any], int]],
        seed: int,
        helpers: list[str],
        explain: bool,
        reload: bool,
    ) -> list[dict[str, Any]]:
        """Call one answer on each case. With `explain`, stop at the first error and describe it."""
        _seed_globals(seed)
        stand_ins = {name: self.stand_in(name) for name in helpers}
        answer = None
        calls: list[dict[str, Any]] = []
        for arguments, repeats in cases:
            self.printer.restart(MAX_PRINTED if explain else 0)
            try:
                if answer is None or reload:
                    self.beat()
                    answer = self.program.load(task, stand_ins)
                call = self.call(answer, arguments, repeats)
            except MemoryError:
                return [*calls, {"error": "memory"}]
            except BaseException as error:
                call = {"error": "error"}
                if explain:
                    call["explanation"], call["traceback"] = self.program.explain(error)
            calls.append({**call, "printed": self.printer.text} if explain else call)
            if "error" in call and (explain or answer is None):
                break
        return calls

    def call(
        self, answer: Callable[..., object], arguments: list[Any], repeats: int
    ) -> dict[str, Any]:
        recorder = Recorder()
        supplied = {
            position: supply(argument.kind, argument.seed, recorder)
            for position, argument in enumerate(arguments)
            if isinstance(argument, wire.Supplied)
        }
        values, changed = [], False
        for _ in range(repeats):
            copies = [supplied.get(i) or _copy(each) for i, each in enumerate(arguments)]
            self.beat()
            values.append(plain(answer(*copies)))
            changed = changed or not all(map(_unchanged, arguments, copies))
        call: dict[str, Any] = {"value": values if repeats > 1 else values[0], "changed": changed}
        return {**call, "recorded": recorder.stacked()} if supplied else call

    def stand_in(self, name: str) -> Callable[..., object]:
        """A correct helper, whose calls are answered from outside."""

        def cross(value: object) -> Any:
            if isinstance(value, np.random.Generator):
                return wire.Supplied("rng", int(value.integers(2**63)))
            return plain(value)

        def helper(*arguments: object, **keywords: object) -> object:
            named = [[key, cross(value)] for key, value in keywords.items()]
            self.reply({"helper": name, "arguments": [*map(cross, arguments)], "keywords": named})
            response = wire.receive(self.requests)
            if "refusal" in response:
                raise ValueError(response["refusal"])
            return response["value"]

        return helper


class _Printer:
    """Replaces `print`. Past the cap it does not even format its arguments."""

    def __init__(self) -> None:
        self.real, self.screens = builtins.print, (sys.stdout, sys.stderr)
        self.restart(0)

    def restart(self, cap: int) -> None:
        self.cap, self.text = cap, ""

    def __call__(self, *values: object, file: Any = None, **options: Any) -> None:
        if (sys.stdout if file is None else file) not in self.screens:
            self.real(*values, file=file, **options)
        elif len(self.text) < self.cap:
            line = io.StringIO()
            self.real(*(str(value)[: self.cap] for value in values), file=line, **options)
            self.text = (self.text + line.getvalue())[: self.cap]


def _seed_globals(seed: int) -> None:
    """Make global and unseeded generators repeat, so that a grade is reproducible."""
    entropy = random.Random(seed)
    random.seed(entropy.getrandbits(32))
    np.random.seed(entropy.getrandbits(32))
    vars(np.random.bit_generator)["randbits"] = entropy.getrandbits
    vars(os)["urandom"] = vars(random)["_urandom"] = entropy.randbytes

    def seed_instance(self: random.Random, a: Any = None, version: int = 2) -> None:
        _SEED_INSTANCE(self, entropy.getrandbits(64) if a is None else a, version)

    random.Random.seed = seed_instance  # type: ignore[method-assign]


_SEED_INSTANCE = random.Random.seed


def _copy(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, (list, tuple)):
        return type(value)(map(_copy, value))
    return {key: _copy(item) for key, item in value.items()} if isinstance(value, dict) else value


def _unchanged(before: Any, after: Any) -> bool:
    if before is after or isinstance(before, wire.Supplied):
        return True
    if type(before) is not type(after):
        return False
    if isinstance(before, np.ndarray):
        return bool(before.shape == after.shape and before.tobytes() == after.tobytes())
    if isinstance(before, dict):
        return _unchanged(list(before.items()), list(after.items()))
    if isinstance(before, (list, tuple)):
        return len(before) == len(after) and all(map(_unchanged, before, after))
    return bool(before == after)
