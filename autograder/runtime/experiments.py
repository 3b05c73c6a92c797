"""Tell the statements that prepare the answers from the experiments that use them."""

import ast
import copy
from collections.abc import Iterator
from functools import cached_property

from .effects import (
    Definition,
    Function,
    Import,
    effects_of,
    last_name,
    parameters,
    root,
    statements_in,
    suites,
)
from .script import MAX_DEPTH, Kind, Script
from .statements import Statement

_RANDOM = {"random", "rng", "default_rng", "randn", "rand", "normal", "standard_normal", "uniform"}


class Experiments:
    """An experiment runs an answer, waits, or uses what another experiment made."""

    def __init__(self, script: Script) -> None:
        self._script = script
        self._tasks = script.project.tasks
        self._verdicts: dict[Statement, bool] = {}
        self._uses_answer: dict[str, bool] = {}
        self._writes: dict[Function, set[str]] = {}
        self._modules: dict[Script, Experiments] = {}
        self._trimmed: dict[Statement, Statement] = {}

    def __contains__(self, statement: Statement) -> bool:
        pending = [statement]
        while pending:  # depth first without recursion, since chains of variables can be long
            current = pending[-1]
            if current not in self._verdicts:
                self._verdicts[current] = self._runs_long(current)
                if not self._verdicts[current]:
                    pending += (s for s in self._inputs(current) if s not in self._verdicts)
            else:
                self._verdicts[current] |= any(map(self._verdicts.get, self._inputs(current)))
                pending.pop()
        return self._verdicts[statement]

    def _inputs(self, statement: Statement) -> Iterator[Statement]:
        """Yield the statements that set the variables which this one reads as it runs."""
        if isinstance(statement.node, Definition | Import):
            return
        for name, now in statement.reads.items():
            if now and name not in self._tasks and not statement.is_temporary(name):
                binder = self._script.binder(name, statement)
                if binder and self._script.kind(binder, name) in (Kind.VALUE, Kind.LEFTOVER):
                    yield self.trimmed(binder, name)

    def _runs_long(self, statement: Statement) -> bool:
        if isinstance(statement.node, Definition | Import):
            return False
        return is_endless(statement) or any(
            self._runs_answer(call, statement) for call in statement.calls_now
        )

    def _runs_answer(self, call: ast.Call, statement: Statement) -> bool:
        callee = root(call.func)
        if last_name(call.func) in ("sleep", "timeit"):
            return True
        if not isinstance(call.func, ast.Name):
            is_own = last_name(call.func) in self._methods or self._script.own_module(
                callee, statement
            )
            passes = any(self._reaches_answer(root(argument)) for argument in call.args)
            return bool(is_own) and (
                last_name(call.func) in self._tasks
                or self._reaches_answer(callee)
                or (passes and not self.changed_by(statement))
            )
        binder = self._script.binder(callee, statement)
        if callee in self._tasks or binder is None or isinstance(binder.node, ast.ClassDef):
            return callee in self._tasks
        if self._reaches_answer(callee):
            return True
        # cross_validate(ridge) runs the answer that it is given; register(ridge) only keeps it.
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        return any(self._reaches_answer(root(argument)) for argument in arguments) and any(
            isinstance(node, ast.For | ast.While | ast.comprehension)
            for node in ast.walk(binder.node)
        )

    @cached_property
    def _methods(self) -> set[str]:
        classes = (s.node for s in self._script.statements if isinstance(s.node, ast.ClassDef))
        return {node.name for each in classes for node in each.body if isinstance(node, Function)}

    def _reaches_answer(self, start: str) -> bool:
        """Say whether a name stands for an answer, or for something that mentions one."""
        names, seen = [start], {start}
        for name in names:
            if name in self._tasks or self._uses_answer.get(name):
                self._uses_answer[start] = True
                return True
            if name not in self._uses_answer:
                for binder in self._script.binders.get(name, ()):
                    if not isinstance(binder.node, Import):
                        names += binder.reads.keys() - seen
                        seen.update(binder.reads)
        self._uses_answer.update(dict.fromkeys(names, False))
        return False

    def trimmed(self, statement: Statement, name: str) -> Statement:
        """Return an `if`, `try` or `with` less its experiments, unless they alone set the name."""
        if not isinstance(statement.node, ast.If | ast.Try | ast.With):
            return statement
        if statement not in self._trimmed:
            self._trimmed[statement] = statement
            self._trimmed[statement] = statement.with_node(self._trim(statement, statement.node))
        trimmed = self._trimmed[statement]
        is_lost = name in statement.effects.binds and name not in trimmed.effects.binds
        return statement if is_lost else trimmed

    def _trim(self, statement: Statement, compound: ast.stmt) -> ast.stmt:
        compound = _shallow_copy(compound)
        results: set[str] = set()
        pending = [compound]
        for parent in pending:
            for suite in suites(parent):
                for index, node in enumerate(suite):
                    if isinstance(node, ast.If | ast.Try | ast.With):
                        suite[index] = _shallow_copy(node)
                        pending.append(suite[index])
                    elif not isinstance(node, Definition | Import):
                        part = statement.with_node(node)
                        if self._runs_long(part) or results.intersection(part.reads):
                            results.update(part.effects.binds.keys() - self._tasks.keys())
                            suite[index] = ast.copy_location(ast.Pass(), node)
        return compound

    def changed_by(self, statement: Statement) -> set[str]:
        """Return the globals that a statement changes by calling the student's own functions."""
        changed = self._changed_by_calls(statement.effects.calls, statement, 0)
        for call in statement.effects.calls:
            changed.update(self._names_from_module_set_up_by(call, statement))
        return changed

    def _names_from_module_set_up_by(self, call: ast.Call, caller: Statement) -> set[str]:
        """After `utils.setup()`, anything taken from utils may behave differently."""
        script, name = self._script, root(call.func)
        binder = script.binder(name, caller)
        if not binder or not isinstance(binder.node, Import):
            return set()
        origin = script.imported(binder, name)
        module, function = origin or (script.own_module(name, caller), last_name(call.func))
        if not module or not module.binders.get(function):
            return set()
        if module not in self._modules:
            self._modules[module] = Experiments(module)
        if not self._modules[module]._sets_up(function):
            return set()
        imports = ((n, script.imported(found[-1], n)) for n, found in script.binders.items())
        return {name} | {n for n, source in imports if source and source[0] is module}

    def _sets_up(self, name: str) -> bool:
        """Say whether a function changes a variable of this file, and runs no answer."""
        binder = self._script.binders[name][-1]
        if not isinstance(binder.node, Function) or self._reaches_answer(name):
            return False
        written = self._written(binder.node, binder, 0).difference(parameters(binder.node), [""])
        binders = (self._script.binder(each, binder) for each in written)
        return any(each is None or not isinstance(each.node, Import) for each in binders)

    def _changed_by_calls(self, calls: list[ast.Call], caller: Statement, depth: int) -> set[str]:
        changed: set[str] = set()
        for call in calls:
            name = call.func.id if isinstance(call.func, ast.Name) else ""
            binder = self._script.binder(name, caller)
            function = binder and self._script.function(binder, name)
            if binder and isinstance(function, Function) and depth < MAX_DEPTH:
                written = self._written(function, binder, depth + 1)
                passed = dict(zip(parameters(function), call.args, strict=False))
                passed.update((k.arg, k.value) for k in call.keywords if k.arg)
                changed.update(written.difference(parameters(function)))
                changed.update(root(value) for key, value in passed.items() if key in written)
        return changed

    def _written(self, function: Function, binder: Statement, depth: int) -> set[str]:
        """Return the globals and parameters that a function, or one nested in it, changes."""
        if function not in self._writes:
            self._writes[function] = set()  # the answer for a recursive call
            effects = effects_of(function.body)
            written = effects.changes | effects.receivers
            written |= self._changed_by_calls(effects.calls, binder, depth)
            for node in statements_in(function.body):
                if isinstance(node, Function):
                    written |= self._written(node, binder, depth).difference(parameters(node))
            local = effects.binds.keys() - parameters(function)
            self._writes[function] = (written - local) | effects.declared_global
        return self._writes[function]

    def is_trial_of(self, reader: Statement, statement: Statement, name: str) -> bool:
        """Say whether a loop changes a function's own cache or log just by calling it."""
        return (
            isinstance(statement.node, ast.For | ast.While)
            and name not in statement.reads
            and not statement.reads.keys().isdisjoint(reader.effects.binds)
            and self.is_changed_in(reader, name)
        )

    def is_changed_in(self, statement: Statement, name: str) -> bool:
        """Say whether the statement defines a function that changes the global."""
        node = statement.node
        return isinstance(node, Function) and name in self._written(node, statement, 0)


def is_endless(statement: Statement) -> bool:
    node = statement.node
    return (
        isinstance(node, ast.While)
        and isinstance(node.test, ast.Constant)
        and not any(isinstance(child, ast.Break) for child in statements_in(node.body))
    )


def is_random(statement: Statement) -> bool:
    return not isinstance(statement.node, Definition | Import) and any(
        last_name(call.func) in _RANDOM or root(call.func) in _RANDOM
        for call in statement.calls_now
    )


def _shallow_copy(node: ast.stmt) -> ast.stmt:
    """Copy a compound statement just deeply enough that its suites can be edited."""

    def with_own_lists(part: ast.AST) -> ast.AST:
        part = copy.copy(part)
        for field, value in ast.iter_fields(part):
            if isinstance(value, list):
                setattr(
                    part, field, [*map(with_own_lists, value)] if field == "handlers" else value[:]
                )
        return part

    copied = with_own_lists(node)
    assert isinstance(copied, ast.stmt)
    return copied
