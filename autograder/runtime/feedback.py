"""Explains a failure, from calls on public cases alone."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .compare import Malformed, Wrong, conform
from .display import call_as_code, show
from .mistakes import CHANGES_ARGUMENTS, IGNORES_RNG, KEEPS_STATE
from .plots import draws_plot, values_plot
from .process import Limits
from .result import Example, Plot
from .scoring import Verdict
from .session import MAX_TEXT, Call, Died, Helpers, Session
from .suite import Case, Suite

# Finds the smallest case that the given test accepts.
Shrinker = Callable[[Callable[[Case], bool]], "Case | None"]

_ENDINGS = {
    "timeout": "Your function ran out of time: the limit is {call_seconds:g} s a call and "
    "{task_seconds:g} s a task. Look for a loop whose condition never becomes false.",
    "stalled": "Your function waited for more than {call_seconds:g} s without computing. "
    "Remove any `sleep`, and anything that waits for input.",
    "memory": "Your function used more than {memory_mb} MB of memory. Look for a list that grows "
    "without end, or an array with a much larger shape than you meant.",
    "scratch": "Your function wrote too much to disk. It only has to return its result.",
    "exit": "Your function ended the Python process. Use `return` to hand back the result.",
    "crash": "Your function crashed the Python interpreter. Recursion without end can do that.",
    "garbled": "Your function disturbed the checker's connection. It only has to return a result.",
}
_NOT_SEEN_AGAIN = {
    "failed": "The check 'agrees with the reference' failed on hidden data.",
    "error": "The check 'runs without an error' failed on hidden data.",
}


@np.errstate(all="ignore")  # an answer may well hold infinities
def explain(
    session: Session,
    public: Suite,
    verdict: Verdict,
    limits: Limits,
    helpers: Helpers | None = None,
    shrink: Shrinker | None = None,
) -> tuple[str, Example | None]:
    """One thing to act on, and an example. The session's worker has seen no scoring case."""
    if verdict.ending or verdict.status == "memory":
        return _ENDINGS[verdict.ending or "memory"].format(**vars(limits)), None
    hint = verdict.mistake.hint if verdict.mistake else ""
    if verdict.mistake in (IGNORES_RNG, KEEPS_STATE):
        return hint, None
    probe = _Probe(session, public, helpers or {}, verdict.mistake == CHANGES_ARGUMENTS)
    try:
        if found := probe.smallest_failure(shrink):
            case, call = found
            example = _example(public, case, call, probe.plot(case, call))
            return hint or probe.diagnose(case, call), example
    except Died:
        pass
    advice = " The examples do not show the fault: try other sizes, and the statement's edge cases."
    return hint or _NOT_SEEN_AGAIN[verdict.status] + advice, None


class _Probe:
    def __init__(self, session: Session, suite: Suite, helpers: Helpers, changes: bool) -> None:
        self.session, self.suite, self.helpers, self.changes = session, suite, helpers, changes

    def calls(self, cases: list[Case]) -> list[Call]:
        frame = self.suite.request(cases, helpers=list(self.helpers), explain=True)
        return self.session.run(frame, len(cases), self.helpers)

    def fails(self, case: Case, call: Call) -> bool:
        return call.changed if self.changes else self.suite.fault(case, call) is not None

    def first_failure(self, cases: list[Case]) -> tuple[Case, Call] | None:
        pairs = zip(cases, self.calls(cases), strict=True)
        return next((pair for pair in pairs if self.fails(*pair)), None)

    def smallest_failure(self, shrink: Shrinker | None) -> tuple[Case, Call] | None:
        minimal, *others = self.suite.cases
        if found := self.first_failure([minimal]):
            return found
        if found := self.first_failure(others):
            smaller = shrink(lambda case: bool(self.first_failure([case]))) if shrink else None
            if smaller and smaller.size < found[0].size:
                return self.first_failure([smaller]) or found
            return found
        return self.first_failure([*self.suite.samples]) if self.suite.samples else None

    def diagnose(self, case: Case, call: Call) -> str:
        """The error or wrong shape, or else the property that broke."""
        fault = self.suite.fault(case, call)
        if not call.error and not isinstance(fault, Malformed):
            for description, check in self.suite.properties.items():
                if not self.holds(check, case):
                    return f"A right answer has this property, and yours does not: {description}"
        return str(fault)[:MAX_TEXT]

    def plot(self, case: Case, call: Call) -> Plot | None:
        if call.error or self.changes:
            return None
        if self.suite.is_sample(case):
            return draws_plot(case, call)
        return None if self.suite.samples else values_plot(case, call)

    def holds(self, check: Callable[..., None], case: Case) -> bool:
        def answer(*arguments: Any) -> Any:
            (call,) = self.calls([Case(list(arguments), None)])
            return conform(call.value, case.expected, any_size=True)

        try:
            check(answer, *case.arguments)
        except (Wrong, ValueError, LookupError, TypeError):
            return True  # a call gave nothing that the property could judge
        except AssertionError:
            return False
        return True


def _example(suite: Suite, case: Case, call: Call, plot: Plot | None) -> Example:
    code = call_as_code(suite.task, suite.parameters, case.arguments)
    got = None if call.error or suite.is_sample(case) else show(call.value)
    expected = None if suite.samples else show(case.expected)
    return Example(code, got, expected, call.traceback[:MAX_TEXT], call.printed[:MAX_TEXT], plot)
