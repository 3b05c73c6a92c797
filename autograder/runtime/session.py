"""The judging side of a conversation with workers. Nothing that a worker says is trusted."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import wire
from .process import Process
from .source import Source

MAX_HELPER_CALLS = 100_000
MAX_TEXT = 4_000

Helpers = Mapping[str, Callable[[list[Any], dict[str, Any]], Any]]


class Died(Exception):
    """The worker gave no answer. `ending` is a process Ending, or "garbled"."""

    def __init__(self, ending: str) -> None:
        super().__init__(ending)
        self.ending = ending


@dataclass(frozen=True)
class Rules:
    """What the loader must know of the assignment."""

    tasks: dict[str, list[str]]  # parameter names; none for a data question
    literals: list[str]  # the data questions
    allow: list[str]
    forbid: list[str]


@dataclass(frozen=True)
class Survey:
    """What is known of an answer before any student code has run."""

    status: str | None = None  # set if there is nothing to run
    message: str = ""
    blank: bool = False
    calls: list[str] = field(default_factory=list)
    literal: Any = None


@dataclass
class Call:
    """What one call of an answer gave."""

    value: Any = None
    changed: bool = False
    recorded: Any = None
    error: str | None = None
    explanation: str = ""
    traceback: str = ""
    printed: str = ""

    def __post_init__(self) -> None:
        if type(self.changed) is not bool or not isinstance(self.error, (str, type(None))):
            raise TypeError("not a call")
        if any(texts := (self.explanation, self.traceback, self.printed)):
            self.explanation, self.traceback, self.printed = map(wire.text, texts)


def request(
    task: str,
    cases: Sequence[tuple[list[Any], int]],
    seed: int,
    *,
    helpers: Sequence[str] = (),
    explain: bool = False,
    reload: bool = False,
) -> bytes:
    """Ask for calls of one answer: (arguments, repeats) for each case."""
    flags = {"helpers": list(helpers), "explain": explain, "reload": reload}
    return wire.dumps({"task": task, "cases": list(cases), "seed": seed, **flags})


class Session:
    """One hand-in, in one worker at a time."""

    def __init__(self, start: Callable[[], Process], source: Source, rules: Rules) -> None:
        self._start = start
        self._opening = {"source": vars(source), **vars(rules)}
        self._process: Process | None = None
        self.used = False  # whether the present worker has run student code

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self.reset()

    def reset(self) -> str:
        """End the worker, so that the next request gets a fresh one. Returns how it ended."""
        process, self._process, self.used = self._process, None, False
        return process.end() if process else "exit"

    def survey(self, tasks: Sequence[str]) -> dict[str, Survey]:
        found = self._open(survey=tasks)
        return {task: Survey(**facts) for task, facts in found.items()}

    def run(self, frame: bytes, count: int, helpers: Helpers | None = None) -> list[Call]:
        """Send a `request` for `count` cases. Cases that an error cut off repeat that error."""
        if self._process is None:
            self._open(survey=[])
        self.used = True
        reply = self._exchange(frame, helpers or {})
        try:
            calls = [Call(**call) for call in reply["calls"][:count]]
            if len(calls) == count or calls[-1].error:
                return calls + calls[-1:] * (count - len(calls))
        except (TypeError, LookupError):
            pass
        self.reset()
        raise Died("garbled")

    def _open(self, survey: Sequence[str]) -> Any:
        self.reset()
        self._process = self._start()
        try:
            return self._exchange(wire.dumps({**self._opening, "survey": list(survey)}), {})
        except Died as death:  # no student code has run, so this is no fault of theirs
            raise RuntimeError(f"the worker could not open the hand-in ({death})") from None

    def _exchange(self, frame: bytes, helpers: Helpers) -> Any:
        assert self._process is not None
        try:
            with self._process.watch():
                for _ in range(MAX_HELPER_CALLS):
                    wire.send(self._process.requests, frame)
                    reply = wire.receive(self._process.replies)
                    if not isinstance(reply, dict):
                        raise wire.WireError("not a reply")
                    if not isinstance(reply.get("helper"), str):
                        return reply
                    frame = _answer(reply, helpers)
        except wire.WireError:
            self.reset()
            raise Died("garbled") from None
        except (EOFError, OSError):
            raise Died(self.reset()) from None
        self.reset()
        raise Died("timeout")


def _answer(call: dict[str, Any], helpers: Helpers) -> bytes:
    if call["helper"] not in helpers:
        raise wire.WireError("no such helper")
    try:
        value = helpers[call["helper"]](list(call["arguments"]), dict(call["keywords"]))
    except Exception as error:  # bad arguments raise in the student's code
        return wire.dumps({"refusal": f"{call['helper']}: {error}"[:MAX_TEXT]})
    return wire.dumps({"value": value})
