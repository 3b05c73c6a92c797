"""Choose the top-level statements that a name needs.

A function gets the value that a global had where the function was written. A later statement
counts if it changes or corrects that value, but not if it reuses the name for an experiment.
"""

import ast
import builtins
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .changes import Changes, is_random
from .effects import (
    Definition,
    Function,
    Import,
    accepts,
    is_placeholder,
    last_name,
    parameters,
    root,
)
from .experiments import Experiments, is_endless
from .script import Kind, Script
from .statements import Statement

_FUNCTIONS = (Kind.FUNCTION, Kind.CALLABLE, Kind.IMPORT)
_CONVERSIONS = ("int", "float", "dict", "finfo")  # calls that still spell a plain constant
_SETTINGS = ("setrecursionlimit", "getcontext")


class Event(NamedTuple):
    """A statement that binds a name or, without a kind, changes the value in place."""

    statement: Statement
    kind: Kind | None

    @property
    def builds_on_earlier(self) -> bool:
        statement, node = self.statement, self.statement.node
        may_fail = isinstance(node, Function) and bool(node.decorator_list)
        return (
            self.kind is None or may_fail or statement.is_conditional or statement.is_plain_import
        )


@dataclass
class Plan:
    steps: dict[Statement, set[str]] = field(default_factory=dict)  # with the names it is run for
    last: dict[str, int] = field(default_factory=dict)  # where each name gets its lasting value
    postponed: dict[str, Statement] = field(default_factory=dict)  # name -> who may read it
    doubtful: set[Statement] = field(default_factory=set)  # steps that may be experiments


class Slicer:
    def __init__(self, script: Script) -> None:
        self.script = script
        self._tasks = script.project.tasks
        self._changes = Changes(script)
        self._experiments = Experiments(script, self._changes)
        self._timelines: dict[tuple[str, bool], list[Event]] = {}
        self._plans: dict[object, Plan] = {}

    def plan(self, name: str, given: Collection[str], reader: Statement | None = None) -> Plan:
        """Plan to provide a name, where the names in `given` already have their values.

        Names that only experiments set are postponed. If one is really read, pass its `reader`.
        """
        key = name, frozenset(given), reader
        if key not in self._plans:
            self._plans[key] = self._new_plan(name, given, reader)
        return self._plans[key]

    def _new_plan(self, name: str, given: Collection[str], reader: Statement | None) -> Plan:
        plan = Plan()
        pending: list[Statement] = []

        def need(name: str, events: Iterable[Event]) -> None:
            for statement, _ in events:
                if statement not in plan.steps:
                    pending.append(statement)
                plan.steps.setdefault(statement, set()).add(name)

        timeline = self._timeline(name, reader is not None)
        events = self._lasting(name, timeline or self._timeline(name, True), reader)
        need(name, events)
        if events:
            plan.last[name] = max(event.statement.position for event in events)
        need("*", (Event(statement, None) for statement in self._settings))
        for statement in pending:
            for read, now in statement.reads.items():
                if read in given or not self._may_be_set(read) or statement.is_temporary(read):
                    continue
                timeline = self._timeline(read, False)
                if self._can_wait(read, timeline, statement):
                    plan.postponed.setdefault(read, statement)
                elif now:
                    need(read, self._current(read, timeline, statement, plan))
                elif read not in plan.last and (events := self._lasting(read, timeline, statement)):
                    need(read, events)
                    plan.last[read] = max(event.statement.position for event in events)
        plan.steps = dict(sorted(plan.steps.items(), key=lambda step: step[0].position))
        plan.doubtful = {s for s in plan.steps if self._is_doubtful(s, plan, name)}
        return plan

    def _is_doubtful(self, step: Statement, plan: Plan, answer: str) -> bool:
        """Plain set-up is above the answer, and assigns to a name that is needed."""
        if isinstance(step.node, Definition | Import) or step.position in self.script.slow:
            return False
        assigned = step.effects.changes.union(step.effects.binds, step.effects.updates)
        return step.position > plan.last.get(answer, 0) or assigned.isdisjoint(plan.steps[step])

    def _can_wait(self, name: str, timeline: list[Event], reader: Statement) -> bool:
        """Say whether to set a name only if the reader turns out to find it nowhere else."""
        if not timeline:
            return True
        first, kind = timeline[0]
        if kind is Kind.VALUE and len(timeline) == 1 and _is_empty(first):
            is_filled = len(self._timeline(name, True)) > 1
            if is_filled and not self._changes.is_changed_in(reader, name):
                return True
        return (  # such as `sum = 0` in an experiment, while the reader means the built-in
            (hasattr(builtins, name) or bool(self.script.stars))
            and all(event.kind in (Kind.VALUE, None) for event in timeline)
            and (first.position > reader.position or name in reader.callees)
        )

    def _current(
        self, name: str, timeline: list[Event], reader: Statement, plan: Plan
    ) -> list[Event]:
        """Return the events that give a name its value at the moment when `reader` runs."""
        end = _index_above(name, timeline, reader)
        start = end
        while start and timeline[start].builds_on_earlier:
            if name in plan.steps.get(timeline[start].statement, ()):
                break  # planned already, with all that it builds on
            start -= 1
        return timeline[start : end + 1]

    def _lasting(self, name: str, timeline: list[Event], reader: Statement | None) -> list[Event]:
        """Return the events that give a name the value which `reader`'s functions should see."""
        if not timeline:
            return []
        is_free = reader is None or name in self._tasks
        end = len(timeline) - 1 if is_free or not reader else _index_above(name, timeline, reader)
        start = end
        while start and timeline[start].builds_on_earlier:
            start -= 1
        events = timeline[start : end + 1]
        current, is_kept = timeline[start], True
        for event in timeline[end + 1 :]:
            if event.kind is not None:
                is_kept = current.kind is None or self._corrects(name, current, event)
                current = event if is_kept else current
            if is_kept:
                events.append(event)
        if reader and not is_free:
            is_trial = self._experiments.is_trial_of
            events[1:] = (e for e in events[1:] if not is_trial(reader, e.statement, name))
        return events

    def _corrects(self, name: str, old: Event, new: Event) -> bool:
        """Say whether a binding below the function that reads it is meant for that function."""
        statement = new.statement
        if new.kind is Kind.FUNCTION:
            before = self.script.function(old.statement, name)
            after = self.script.function(statement, name)
            if before and after:
                count = len(parameters(before))
                return accepts(after, count) or accepts(after, count - len(before.args.defaults))
            return old.kind is not Kind.VALUE or _is_empty(old.statement)
        if old.kind in (Kind.FUNCTION, Kind.IMPORT) or new.kind is Kind.IMPORT:
            return old.kind is new.kind and (statement.is_plain_import or _is_from_numpy(statement))
        if _is_constant(name) or _is_empty(old.statement):
            return True
        return not statement.is_conditional and not self._is_reused(name, statement)

    def _is_reused(self, name: str, binder: Statement) -> bool:
        """Say whether a variable is computed, or is read by other top-level code."""
        if any(last_name(call.func) not in _CONVERSIONS for call in binder.calls_now):
            return True
        if any(self._is_variable(read, binder) for read in binder.reads if read != name):
            return True
        binders = self.script.binders[name]
        following = bisect_right(binders, binder.position, key=lambda s: s.position)
        end = binders[following].position if following < len(binders) else None
        return any(
            name in statement.block.text
            and not isinstance(statement.node, Definition)
            and statement.reads.get(name)
            and statement.callees != {"print"}
            and name
            not in statement.effects.changes
            | statement.effects.updates
            | statement.effects.receivers
            for statement in self.script.statements[binder.position + 1 : end]
        )

    def _is_variable(self, name: str, reader: Statement) -> bool:
        binder = self.script.binder(name, reader)
        is_value = binder and self.script.kind(binder, name) in (Kind.VALUE, Kind.LEFTOVER)
        return bool(is_value) and not _is_constant(name)

    def _timeline(self, name: str, with_experiments: bool) -> list[Event]:
        """Return the events of a name in order, by default less those of experiments."""
        key = name, with_experiments
        if key not in self._timelines:
            events, is_kept = [], True
            for event in self._events(name):
                is_wanted = with_experiments or not self._is_aside(name, event)
                if event.kind is not None:
                    is_kept = is_wanted
                if is_kept and is_wanted and not is_endless(event.statement):
                    events.append(event)
            first = next((i for i, event in enumerate(events) if event.kind is not None), 0)
            if first and name in events[0].statement.reads:
                events.insert(0, events.pop(first))  # its cell was moved below those that fill it
            self._timelines[key] = events
        return self._timelines[key]

    def _events(self, name: str) -> list[Event]:
        binders = self.script.binders.get(name, [])
        kinds: dict[Statement, Kind | None] = {s: self.script.kind(s, name) for s in binders}
        if name in self._tasks and (definitions := self.script.definitions(name)):
            kinds = {
                s: Kind.WRAPPER if k is Kind.WRAPPER else Kind.LEFTOVER for s, k in kinds.items()
            }
            kinds.update(dict.fromkeys(definitions, Kind.FUNCTION))
        changers = self._changes.of(name) + ([] if binders else self._setters_by_text)
        kinds = dict.fromkeys(changers) | kinds
        events = [
            Event(self._experiments.trimmed(s, name), None if kind is Kind.WRAPPER else kind)
            for s, kind in kinds.items()
        ]
        return sorted(events, key=lambda event: event.statement.position)

    def _is_aside(self, name: str, event: Event) -> bool:
        statement, kind = event
        if name in self._tasks and kind is Kind.FUNCTION:
            return False
        if statement.is_demo or statement.error or kind in (Kind.LEFTOVER, Kind.STUB):
            return True
        if kind in (Kind.FUNCTION, Kind.IMPORT) and not isinstance(statement.node, ast.For):
            return False
        is_rebinding = kind is not None and len(self.script.binders[name]) > 1
        return statement in self._experiments or (is_rebinding and is_random(statement))

    def _may_be_set(self, name: str) -> bool:
        if name in self.script.binders:
            return True
        return name in self._changes.by_name or (
            not hasattr(builtins, name) and bool(self._setters_by_text)
        )

    @cached_property
    def _setters_by_text(self) -> list[Statement]:
        """The statements that may set any name, such as `globals().update(settings)`."""
        actions = (s for s in self.script.statements if not isinstance(s.node, Definition))
        return [s for s in actions if s.effects.calls and s.uses_names_as_text]

    @cached_property
    def _settings(self) -> list[Statement]:
        """The statements that any answer may depend on, though it reads none of their names."""
        limits = [
            statement
            for statement in self.script.statements
            if isinstance(statement.node, ast.Expr | ast.Assign)
            and any(last_name(call.func) in _SETTINGS for call in statement.effects.calls)
        ]
        stars = [self._experiments.trimmed(s, "*") for s in self.script.stars]
        # What is changed in one of the student's modules may be read from any other.
        shared = filter(self.script.is_borrowed, self._changes.by_name)
        events = (event for name in shared for event in self._timeline(name, False))
        return stars + limits + [event.statement for event in events if event.kind is None]


def _index_above(name: str, timeline: list[Event], reader: Statement) -> int:
    """Return the index of the last event above the reader, or else 0."""
    index = bisect_left(timeline, reader.position, key=lambda event: event.statement.position)
    index = max(index - 1, 0)
    if index and timeline[index].kind is Kind.VALUE and name in reader.callees:
        # A function is meant, even though a value has taken its name since.
        return next((i for i in range(index, -1, -1) if timeline[i].kind in _FUNCTIONS), index)
    return index


def _is_constant(name: str) -> bool:
    return name.isupper() and len(name) > 1  # a lone X is data


def _is_empty(statement: Statement) -> bool:
    """Say whether the statement assigns None or an empty container, to be filled later."""
    if not isinstance(statement.node, ast.Assign | ast.AnnAssign):
        return False
    value = statement.node.value
    if isinstance(value, ast.Call):
        return not value.args and not value.keywords and root(value) in ("dict", "list", "set")
    return is_placeholder(value) or [] in (getattr(value, "elts", 0), getattr(value, "keys", 0))


def _is_from_numpy(statement: Statement) -> bool:
    return (getattr(statement.node, "module", None) or "").startswith("numpy")
