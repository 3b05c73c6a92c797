"""Find the statements that may change a name's value in place.

They may do so directly, through the student's own functions, or through a second name.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import product

from .effects import (
    Definition,
    Function,
    Import,
    assigned_value,
    effects_of,
    last_name,
    parameters,
    root,
    statements_in,
)
from .script import MAX_DEPTH, Kind, Script
from .statements import Statement

Routine = Function | ast.Lambda
Variable = tuple[Statement, str]  # a name, as one statement binds it

_RANDOM = {"random", "rng", "default_rng", "randn", "rand", "normal", "standard_normal", "uniform"}
_CONSTRUCTORS = ("__init__", "__post_init__")
_REACHING = ast.Attribute | ast.Subscript | ast.AugAssign
_ARITHMETIC = (ast.Constant, ast.UnaryOp, ast.BinOp, ast.unaryop, ast.operator)


class Changes:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._writes: dict[Routine, set[str]] = {}
        self._results = cache(_returned_globals)
        self._stateful: dict[str, bool] = {}
        self._modules: dict[Script, Changes] = {}

    def of(self, name: str) -> list[Statement]:
        """Return the statements that may change the name's value, in no order."""
        found = list(self.by_name.get(name, ()))
        binders = self._script.binders.get(name, ())
        for shared in {self._objects.get((binder, name)) for binder in binders}:
            for statement, through in self._by_object.get(shared, ()):
                binder = self._script.binder(name, statement)
                is_current = binder and binder.position < statement.position
                is_shared = binder and self._objects.get((binder, name)) == shared
                if is_current and is_shared and not self._only_holds(through, name, statement):
                    found.append(statement)
        return found

    def _only_holds(self, variable: Variable, name: str, statement: Statement) -> bool:
        """After `results = [GRID]`, `results.append(x)` leaves GRID as it was."""
        binder, holder = variable
        is_container = isinstance(assigned_value(binder.node, holder), ast.List | ast.Dict)
        if not is_container or name not in binder.reads or holder in self.through_calls(statement):
            return False
        outer = (node for node in ast.walk(statement.node) if isinstance(node, _REACHING))
        parts = (node.target if isinstance(node, ast.AugAssign) else node.value for node in outer)
        return not any(root(part) == holder and not isinstance(part, ast.Name) for part in parts)

    @cached_property
    def by_name(self) -> dict[str, list[Statement]]:
        index = defaultdict(list)
        for statement in self._script.statements:
            for name in self._changed_by(statement):
                index[name].append(statement)
        return index

    def _changed_by(self, statement: Statement) -> set[str]:
        script, effects = self._script, statement.effects
        receivers = {name for name in effects.receivers if not script.own_module(name, statement)}
        receivers.update(name for name in effects.invoked if self._variable(name, statement))
        changed = effects.changes | set(
            filter(self._keeps_state, receivers | self.through_calls(statement))
        )
        originals = (name for name in effects.behind(changed) if self._variable(name, statement))
        return changed.union(effects.updates, originals)

    def _keeps_state(self, name: str) -> bool:
        """np.save(...), ridge.fit(...) or rng.shuffle(...) is called for its own sake."""
        script = self._script
        if name not in self._stateful:
            binders = script.binders.get(name, [])
            is_library = not any(script.own_module(name, each) for each in binders) and any(
                script.kind(each, name) is Kind.IMPORT for each in binders
            )
            is_task = name in script.project.tasks
            self._stateful[name] = not (is_library or is_task or any(map(is_random, binders)))
        return self._stateful[name]

    def _variable(self, name: str, reader: Statement) -> Variable | None:
        """Return what the name means to the reader, if that is an object that can be shared."""
        binder = reader if name in reader.effects.binds else self._script.binder(name, reader)
        if not binder or not self._keeps_state(name):
            return None
        node = binder.effects.binds[name][-1]
        value = assigned_value(node, name)
        is_number = value and all(isinstance(part, _ARITHMETIC) for part in ast.walk(value))
        is_class = isinstance(node, ast.ClassDef)
        is_function = self._script.kind(binder, name) is Kind.FUNCTION and not is_class
        return None if is_number or is_function else (binder, name)

    @cached_property
    def _objects(self) -> dict[Variable | None, Variable]:
        """Map the variables that may share an object to one of them."""
        links = defaultdict(list)
        for statement in self._script.statements if self.by_name else ():
            for pair in self._sharing(statement):
                one, other = (self._variable(name, statement) for name in pair)
                if one and other:
                    links[one].append(other)
                    links[other].append(one)
        objects: dict[Variable | None, Variable] = {}
        for first in links:
            group = [first]
            for variable in group:
                if variable not in objects:
                    objects[variable] = first
                    group += links[variable]
        return objects

    def _sharing(self, statement: Statement) -> set[tuple[str, str]]:
        """Return the pairs of names that a statement makes share, as in `a = get_table()`."""
        pairs = {*statement.effects.aliases, *statement.effects.holdings}
        if isinstance(call := getattr(statement.node, "value", None), ast.Call):
            for _, _, function, _ in self._callees(call, statement):
                pairs.update(product(statement.effects.binds, self._results(function)))
        return pairs

    @cached_property
    def _by_object(self) -> dict[Variable | None, list[tuple[Statement, Variable]]]:
        """The statements that change each object, with the variable that they do it through."""
        index: dict[Variable | None, list[tuple[Statement, Variable]]] = defaultdict(list)
        for name, statements in self.by_name.items():
            for statement in statements:
                if (variable := self._variable(name, statement)) and variable in self._objects:
                    index[self._objects[variable]].append((statement, variable))
        return index

    @cached_property
    def methods(self) -> dict[str, list[tuple[Statement, Function]]]:
        """The methods of the student's own classes, by name."""
        methods = defaultdict(list)
        for statement in self._script.statements:
            for node in statement.node.body if isinstance(statement.node, ast.ClassDef) else ():
                if isinstance(node, Function):
                    methods[node.name].append((statement, node))
        return methods

    def through_calls(self, statement: Statement) -> set[str]:
        """Return the globals that a statement changes by calling the student's own functions."""
        return self._through(statement.effects.calls, statement, 0)

    def _through(self, calls: list[ast.Call], caller: Statement, depth: int) -> set[str]:
        changed: set[str] = set()
        for call in calls if depth < MAX_DEPTH else ():
            for home, binder, function, arguments in self._callees(call, caller):
                written = home._written(function, binder, depth + 1)
                passed = dict(zip(parameters(function), arguments, strict=False))
                passed.update((k.arg, k.value) for k in call.keywords if k.arg)
                changed.update(root(value) for key, value in passed.items() if key in written)
                outside = written.difference(parameters(function), [""])
                if home is self:
                    changed |= outside
                elif any(map(home._keeps_state, outside)) and not home._runs_answer(binder):
                    changed.add(root(call.func))  # such as utils.setup()
        return changed

    def _runs_answer(self, binder: Statement) -> bool:
        return any(map(self._script.reaches_answer, binder.effects.binds))

    def _callees(
        self, call: ast.Call, caller: Statement
    ) -> Iterator[tuple["Changes", Statement, Routine, list[ast.expr]]]:
        """Yield the student's functions that a call may run, each with its file and arguments."""
        script, name = self._script, root(call.func)
        binder = script.binder(name, caller)
        if binder and isinstance(original := assigned_value(binder.node, name), ast.Name):
            name, binder = original.id, script.binder(original.id, binder)
        if binder and isinstance(binder.node, Import):
            origin = script.imported(binder, name)
            module, name = origin or (script.own_module(name, caller), last_name(call.func))
            for found in module.binders.get(name, [])[-1:] if module else ():
                if module and isinstance(found.node, Function):
                    home = self._modules.setdefault(module, Changes(module))
                    yield home, found, found.node, call.args
        elif isinstance(call.func, ast.Attribute):
            for owner, method in self.methods.get(call.func.attr, ()):
                is_static = "staticmethod" in map(last_name, method.decorator_list)
                yield self, owner, method, call.args if is_static else [call.func.value, *call.args]
        elif binder and isinstance(binder.node, ast.ClassDef):
            for node in binder.node.body:
                if isinstance(node, Function) and node.name in _CONSTRUCTORS:
                    yield self, binder, node, [ast.Constant(None), *call.args]
        elif binder and (function := script.function(binder, name)):
            yield self, binder, function, call.args
        elif binder:
            for owner, method in self.methods.get("__call__", ()):
                yield self, owner, method, [call.func, *call.args]

    def _written(self, function: Routine, binder: Statement, depth: int) -> set[str]:
        """Return the globals and parameters that a function, or one nested in it, changes."""
        if function not in self._writes:
            self._writes[function] = set()  # the answer for a recursive call
            effects = effects_of(_body(function))
            written = effects.changes | effects.receivers
            written |= self._through(effects.calls, binder, depth)
            for node in statements_in(_body(function)):
                if isinstance(node, Function):
                    written |= self._written(node, binder, depth).difference(parameters(node))
            written = effects.behind(written) | effects.updates
            local = effects.binds.keys() - parameters(function)
            self._writes[function] = (written - local) | effects.declared_global
        return self._writes[function]

    def is_changed_in(self, statement: Statement, name: str) -> bool:
        """Say whether the statement defines a function that changes the global."""
        node = statement.node
        return isinstance(node, Function) and name in self._written(node, statement, 0)


def _returned_globals(function: Routine) -> set[str]:
    effects = effects_of(_body(function))
    return effects.behind(effects.returned).difference(effects.binds, parameters(function))


def _body(function: Routine) -> list[ast.stmt]:
    return [ast.Return(function.body)] if isinstance(function, ast.Lambda) else function.body


def is_random(statement: Statement) -> bool:
    return not isinstance(statement.node, Definition | Import) and any(
        last_name(call.func) in _RANDOM or root(call.func) in _RANDOM
        for call in statement.calls_now
    )
