"""Tell the statements that prepare the answers from the experiments that use them."""

import ast
import copy
from collections.abc import Iterator

from .changes import Changes
from .effects import Definition, Import, last_name, root, statements_in, suites
from .script import Kind, Script
from .statements import Statement


class Experiments:
    """An experiment runs an answer, waits, is slow, or uses what another experiment made."""

    def __init__(self, script: Script, changes: Changes) -> None:
        self._changes = changes
        self._script = script
        self._tasks = script.project.tasks
        self._verdicts: dict[Statement, bool] = {}
        self._trimmed: dict[Statement, Statement] = {}

    def __contains__(self, statement: Statement) -> bool:
        pending = [statement]
        while pending:  # depth first without recursion, since chains of variables can be long
            current = pending[-1]
            if current not in self._verdicts:
                self._verdicts[current] = current.position in self._script.slow or self._runs_long(
                    current
                )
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
            is_own = last_name(call.func) in self._changes.methods or self._script.own_module(
                callee, statement
            )
            passes = any(self._script.reaches_answer(root(argument)) for argument in call.args)
            return bool(is_own) and (
                last_name(call.func) in self._tasks
                or self._script.reaches_answer(callee)
                or (passes and not self._changes.through_calls(statement))
            )
        binder = self._script.binder(callee, statement)
        if callee in self._tasks or binder is None or isinstance(binder.node, ast.ClassDef):
            return callee in self._tasks
        if self._script.reaches_answer(callee):
            return True
        # cross_validate(ridge) runs the answer that it is given; register(ridge) only keeps it.
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        return any(self._script.reaches_answer(root(argument)) for argument in arguments) and any(
            isinstance(node, ast.For | ast.While | ast.comprehension)
            for node in ast.walk(binder.node)
        )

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

    def is_trial_of(self, reader: Statement, statement: Statement, name: str) -> bool:
        """Say whether a loop changes a function's own cache or log just by calling it."""
        return (
            isinstance(statement.node, ast.For | ast.While)
            and name not in statement.reads
            and not statement.reads.keys().isdisjoint(reader.effects.binds)
            and self._changes.is_changed_in(reader, name)
        )


def is_endless(statement: Statement) -> bool:
    node = statement.node
    return (
        isinstance(node, ast.While)
        and isinstance(node.test, ast.Constant)
        and not any(isinstance(child, ast.Break) for child in statements_in(node.body))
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
