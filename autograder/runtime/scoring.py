"""Runs one answer on a suite, and decides what it earns."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .compare import Wrong, arrays_in, conform, distance
from .mistakes import CHANGES_ARGUMENTS, IGNORES_RNG, KEEPS_STATE, named, recognise
from .session import Call, Died, Helpers, Session
from .suite import REPLAYS, Case, Mistake, Suite

PARTIAL = 0.5  # the most that an unexplained failure can earn
EVIDENCE = 3  # distinct telling values behind any partial credit

_STATUS = {"timeout": "timeout", "stalled": "timeout", "memory": "memory"}


@dataclass(frozen=True)
class Verdict:
    """Holds nothing that the answer wrote, so any of it but `behaviour` may reach a student."""

    status: str
    credit: float = 0.0
    mistake: Mistake | None = None
    ending: str | None = None  # why the worker stopped, if it did
    behaviour: str | None = None  # equal for answers that fail in the same way


@np.errstate(all="ignore")  # an answer may well hold infinities
def examine(session: Session, suite: Suite, helpers: Helpers | None = None) -> Verdict:
    frame = suite.request(suite.batch, helpers=list(helpers)) if helpers else suite.frame
    try:
        calls = session.run(frame, len(suite.batch), helpers)
        verdict = _weigh(suite, calls)
        unexplained = verdict.status != "passed" and not verdict.mistake
        if unexplained and _keeps_state(session, suite, calls, helpers):
            return _blame(KEEPS_STATE)
    except Died as death:
        status = _STATUS.get(death.ending, "error")
        return Verdict(status, ending=death.ending, behaviour=death.ending)
    return verdict


def _weigh(suite: Suite, batch: Sequence[Call]) -> Verdict:
    if any(call.error == "memory" for call in batch):
        return Verdict("memory", behaviour="memory")
    calls, extras = batch[: len(suite.cases)], batch[len(suite.cases) :]
    faults = [suite.fault(case, call) for case, call in zip(suite.cases, calls, strict=True)]
    status = "error" if any(call.error for call in batch) else "failed"

    if any(faults):
        mistake = recognise(suite, calls, faults)
        # Without a named mistake, only agreement with the reference is evidence.
        counted = [number for number, fault in enumerate(faults) if mistake or not fault]
        share = len(counted) / len(faults)
        credit = mistake.credit if mistake else PARTIAL * share
        if share <= 0.5 or (suite.samples and not mistake) or not _telling(suite, calls, counted):
            credit = 0.0
        return Verdict(status, credit, mistake, behaviour=_behaviour(suite, calls))
    if suite.samples:
        if fault := next(filter(None, map(suite.fault, suite.samples, extras)), None):
            mistake = named(suite, fault.mistake)
            return _blame(mistake) if mistake else Verdict(status, behaviour="distribution")
        if not _follows_rng(suite, calls, extras[len(suite.samples) :]):
            return _blame(IGNORES_RNG)
    if any(call.changed for call in batch):
        return _blame(CHANGES_ARGUMENTS)
    return Verdict("passed", 1.0)


def _blame(mistake: Mistake) -> Verdict:
    return Verdict("failed", mistake.credit, mistake)


def _follows_rng(suite: Suite, calls: Sequence[Call], replays: Sequence[Call]) -> bool:
    def same(case: Case, first: Call, second: Call) -> bool:
        try:
            a, b = (conform(call.value, case.expected) for call in (first, second))
        except Wrong:
            return False
        return distance(a, b, case.floor) <= 1e-9

    cases, firsts = suite.cases[-REPLAYS:], calls[-REPLAYS:]
    again, reseeded = replays[:REPLAYS], replays[REPLAYS:]
    stuck = bool(reseeded) and all(map(same, cases, firsts, reseeded))
    return all(map(same, cases, firsts, again)) and not stuck


def _keeps_state(
    session: Session, suite: Suite, calls: Sequence[Call], helpers: Helpers | None
) -> bool:
    """Whether the answer is right when it is loaded anew for each case."""
    if suite.fault(suite.cases[0], calls[0]) or any(call.error == "memory" for call in calls):
        return False
    frame = suite.request(suite.batch, helpers=list(helpers or ()), reload=True)
    return _weigh(suite, session.run(frame, len(suite.batch), helpers)).status == "passed"


def _telling(suite: Suite, calls: Sequence[Call], numbers: Sequence[int]) -> bool:
    """Whether those cases show values that no constant or echo gives."""
    values = set()
    for number in numbers:
        case = suite.cases[number]
        got = arrays_in(calls[number].value)
        if not all(_trivial(part, case) for part in got):
            values.add(b"".join(part.tobytes() for part in got))
    return len(values) >= EVIDENCE


def _trivial(part: Any, case: Case) -> bool:
    """Whether an array is one repeated value, 0, 1, 2, ..., or an argument."""
    flat = part.ravel()
    if flat.size > 1 and (flat == flat[0]).all():
        return True
    echoes = [a.ravel() for a in case.arguments if isinstance(a, np.ndarray)]
    return any(distance(flat, echo) == 0 for echo in [np.arange(flat.size), *echoes])


def _behaviour(suite: Suite, calls: Sequence[Call]) -> str:
    """A digest of the values, to four digits, by which the report groups failures."""
    digest = hashlib.sha256()
    for call in calls[::4]:
        digest.update(f"|{call.error}".encode())
        for part in arrays_in(call.value):
            digest.update(str(part.shape).encode())
            if part.dtype.kind == "f" and not suite.samples:
                size = np.abs(part[np.isfinite(part)])
                digest.update(f"{size.max(initial=0):.4g} {size[:3].sum():.4g}".encode())
    return digest.hexdigest()[:12]
