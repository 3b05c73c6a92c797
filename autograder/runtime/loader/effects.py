"""What a piece of code does to names, read from its syntax tree."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Import = ast.Import | ast.ImportFrom

# Library functions that change their first argument.
_IN_PLACE = {"copyto", "fill_diagonal", "heapify", "heappush", "insort", "next", "put", "setattr"}
# Methods that keep their arguments, that change their object, and that return a part of it.
_KEEPING = {"append", "extend", "insert", "setdefault", "update"}
_CHANGING = {*_KEEPING, "add", "clear", "pop", "popitem", "popleft", "remove", "reverse", "sort"}
_VIEWING = {"get", "items", "ravel", "reshape", "setdefault", "values", "view"}
# Functions that pass on the objects which they are given, as classes do too.
_PASSING = {"asarray", "dict", "enumerate", "getattr", "list", "reversed", "sorted", "vars", "zip"}


@dataclass
class Effects:
    """What statements do in their own scope. The bodies of their functions do not count."""

    binds: dict[str, list[ast.stmt]] = field(default_factory=dict)  # with the statements that do
    changes: set[str] = field(default_factory=set)  # a[i] = ..., a.b = ...
    updates: set[str] = field(default_factory=set)  # a += ...
    receivers: set[str] = field(default_factory=set)  # a.method(...), as a statement
    invoked: set[str] = field(default_factory=set)  # a(...), as a statement
    calls: list[ast.Call] = field(default_factory=list)
    aliases: list[tuple[str, str]] = field(default_factory=list)  # a = b[0], for a in b
    holdings: list[tuple[str, str]] = field(default_factory=list)  # a[0] = b, a.append(b)
    returned: set[str] = field(default_factory=set)
    declared_global: set[str] = field(default_factory=set)

    def behind(self, names: set[str]) -> set[str]:
        """Return the names, with those that they are second names for."""
        found = set(names)
        while more := {source for alias, source in self.aliases if alias in found} - found:
            found |= more
        return found


def effects_of(body: Iterable[ast.stmt]) -> Effects:
    effects = Effects()
    for node in statements_in(body):
        if isinstance(node, Definition):
            _define(effects, node)
        elif isinstance(node, Import):
            for alias in node.names:
                effects.binds.setdefault(bound_name(alias), []).append(node)
        else:
            _act(effects, node)
            _evaluate(effects, node)
    return effects


def _define(effects: Effects, node: Definition) -> None:
    effects.binds.setdefault(node.name, []).append(node)
    for decorator in node.decorator_list:
        call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
        effects.calls.append(call)
        _call_for_effect(effects, call)
    for base in getattr(node, "bases", ()):
        effects.calls.append(ast.Call(ast.Attribute(base, "__init_subclass__", ast.Load()), [], []))


def _act(effects: Effects, node: ast.stmt) -> None:
    """Note what the statement itself does, apart from its expressions."""
    if isinstance(node, ast.Assign):
        for target in node.targets:
            _assign(effects, node, target, node.value)
        # `a = b = []` makes one object, and `put, get = make_store()` may do.
        if len(node.targets) > 1 or isinstance(node.value, ast.Call):
            effects.holdings += pairwise(name for each in node.targets for name in _shared(each))
    elif isinstance(node, ast.AnnAssign) and node.value:
        _assign(effects, node, node.target, node.value)
    elif isinstance(node, ast.AugAssign):
        is_name = isinstance(node.target, ast.Name)
        (effects.updates if is_name else effects.changes).add(root(node.target))
    elif isinstance(node, ast.Expr):
        _call_for_effect(effects, getattr(node.value, "elt", node.value))
    elif isinstance(node, ast.For):
        _assign(effects, node, node.target, node.iter)
    elif isinstance(node, ast.With):
        for item in node.items:
            if item.optional_vars:
                _assign(effects, node, item.optional_vars, item.context_expr)
    elif isinstance(node, ast.Delete):
        effects.changes.update(root(t) for t in node.targets if not isinstance(t, ast.Name))
    elif isinstance(node, ast.Return) and node.value:
        effects.returned.update(_shared(node.value))
    elif isinstance(node, ast.Global):
        effects.declared_global.update(node.names)


def _evaluate(effects: Effects, node: ast.stmt) -> None:
    """Note what the statement's own expressions do, however deep in them."""
    parts: list[ast.AST] = [node]
    for part in parts:
        if isinstance(part, ast.Call):
            _call(effects, part)
        elif isinstance(part, ast.Attribute) and part.attr in _CHANGING:
            effects.receivers.add(root(part))
        elif isinstance(part, ast.NamedExpr):
            _assign(effects, node, part.target, part.value)
        elif isinstance(part, ast.comprehension):
            effects.aliases += product(_shared(part.target), _shared(part.iter))
        if not isinstance(part, ast.Name | ast.Constant | ast.Lambda):
            parts += (each for each in ast.iter_child_nodes(part) if not isinstance(each, ast.stmt))


def _assign(effects: Effects, node: ast.stmt, target: ast.expr, value: ast.expr) -> None:
    if isinstance(target, ast.Name):
        effects.binds.setdefault(target.id, []).append(node)
        effects.aliases += product([target.id], _shared(value))
    elif isinstance(target, ast.Tuple | ast.List):
        items = getattr(value, "elts", ()) if isinstance(node, ast.Assign) else ()
        for index, each in enumerate(target.elts):
            _assign(effects, node, each, items[index] if len(items) == len(target.elts) else value)
    elif isinstance(target, ast.Starred):
        _assign(effects, node, target.value, value)
    else:
        effects.changes.add(root(target))
        effects.holdings += product([root(target)], _shared(value))


def _call(effects: Effects, call: ast.Call) -> None:
    effects.calls.append(call)
    name = last_name(call.func)
    if name in _KEEPING:
        effects.holdings += ((root(call.func), n) for a in call.args for n in _shared(a))
    if name in _IN_PLACE and call.args:
        effects.changes.add(root(call.args[0]))
    effects.changes.update(root(k.value) for k in call.keywords if k.arg == "out")


def _call_for_effect(effects: Effects, call: ast.expr) -> None:
    if isinstance(call, ast.Call):
        is_name = isinstance(call.func, ast.Name)
        (effects.invoked if is_name else effects.receivers).add(root(call.func))


def _shared(value: ast.expr) -> Iterator[str]:
    """Yield the names whose objects the value may be, hold or be a part of."""
    parts = [value]
    for part in parts:
        if isinstance(part, ast.Name):
            yield part.id
        elif isinstance(part, ast.Attribute | ast.Subscript | ast.Starred | ast.NamedExpr):
            parts.append(part.value)
        elif isinstance(part, ast.IfExp):
            parts += part.body, part.orelse
        elif isinstance(part, ast.Call):
            name = last_name(part.func)
            if name in _PASSING or name[:1].isupper():
                parts += *part.args, *(keyword.value for keyword in part.keywords)
            elif name in _VIEWING:
                parts.append(part.func)
        elif isinstance(part, ast.List | ast.Tuple):
            parts += part.elts
        elif isinstance(part, ast.Dict | ast.BoolOp):
            parts += part.values


def statements_in(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield each statement of one scope, in order, including those under `if`, `for` or `try`."""
    pending = list(body)[::-1]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, ast.Assign | ast.Expr | Definition):
            pending += [child for suite in suites(node) for child in suite][::-1]


def suites(node: ast.stmt) -> list[list[ast.stmt]]:
    """Return the indented bodies of a compound statement."""
    clauses = [*getattr(node, "handlers", ()), *getattr(node, "cases", ())]
    found = [getattr(part, "body", None) for part in (node, *clauses)]
    found += [getattr(node, "orelse", None), getattr(node, "finalbody", None)]
    return [suite for suite in found if suite]


def assigned_value(node: ast.stmt, name: str) -> ast.expr | None:
    """Return the expression that an assignment gives to the name, also in `a, b = 1, 2`."""
    value = node.value if isinstance(node, ast.Assign | ast.AnnAssign) else None
    if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple | ast.List):
        pairs = zip(node.targets[0].elts, getattr(value, "elts", ()), strict=False)
        return next((item for target, item in pairs if last_name(target) == name), None)
    return value


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def root(node: ast.expr) -> str:
    """Return the name that `a.b[0].c()` starts from, or "" if there is none."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def last_name(node: ast.expr) -> str:
    """Return the name that `a.b.c` ends in, or "" if there is none."""
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def parameters(function: Function | ast.Lambda) -> list[str]:
    return [arg.arg for arg in function.args.posonlyargs + function.args.args]


def accepts(function: Function | ast.Lambda, count: int) -> bool:
    """Say whether the function can be called with `count` positional arguments."""
    most = len(parameters(function))
    least = most - len(function.args.defaults)
    return least <= count and (count <= most or function.args.vararg is not None)


def is_placeholder(value: ast.expr | None) -> bool:
    return value is None or (isinstance(value, ast.Constant) and value.value in (None, ...))


def is_stub(node: ast.stmt) -> bool:
    """Say whether this is a function that has yet to be written."""
    return isinstance(node, Function) and all(map(_is_filler, node.body))


def is_draft(node: ast.stmt) -> bool:
    """Say whether this is a function that was begun, but still ends as a stub or has a gap."""
    if not isinstance(node, Function):
        return False
    body = list(statements_in(node.body))
    values = (each.value for each in body if isinstance(each, ast.Assign))
    if any(isinstance(value, ast.Constant) and value.value is ... for value in values):
        return True
    returns = (each for each in body if isinstance(each, ast.Return))
    return _is_filler(node.body[-1]) and all(map(_is_filler, returns))


def _is_filler(node: ast.stmt) -> bool:
    if isinstance(node, ast.Raise):
        return node.exc is not None and root(node.exc).startswith("NotImplemented")
    if isinstance(node, ast.Return):
        return is_placeholder(node.value)
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Pass)
