"""What a piece of code does to names, read from its syntax tree or its bytecode."""

import ast
import dis
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from types import CodeType

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Import = ast.Import | ast.ImportFrom

_LOAD_GLOBAL = dis.opmap["LOAD_GLOBAL"]
_LOADS = re.compile(b"[%s]" % re.escape(bytes([_LOAD_GLOBAL, dis.opmap["LOAD_NAME"]])))
_GLOBAL_SHIFT = sys.version_info >= (3, 11)  # the low bit of LOAD_GLOBAL's argument is a flag
# Library functions that change their first argument, and methods that also return a value.
_IN_PLACE = {"copyto", "fill_diagonal", "heapify", "heappush", "insort", "put", "setattr"}
_CHANGING_METHODS = {"pop", "popitem", "popleft", "setdefault"}


@dataclass
class Effects:
    """What statements do in their own scope. The bodies of their functions do not count."""

    binds: dict[str, list[ast.stmt]] = field(default_factory=dict)  # with the statements that do
    changes: set[str] = field(default_factory=set)  # a[i] = ..., a.b = ..., a += ...
    receivers: set[str] = field(default_factory=set)  # a.method(...), as a statement
    calls: list[ast.Call] = field(default_factory=list)  # those that may be made for their effect
    declared_global: set[str] = field(default_factory=set)


def effects_of(body: Iterable[ast.stmt]) -> Effects:
    effects = Effects()
    for node in statements_in(body):
        if isinstance(node, ast.Assign):
            _assign(effects, node, node.targets)
            _call(effects, node.value, for_effect=False)
        elif isinstance(node, ast.Expr):
            _call(effects, node.value, for_effect=True)
        elif isinstance(node, Definition):
            effects.binds.setdefault(node.name, []).append(node)
            for decorator in node.decorator_list:
                call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
                _call(effects, call, for_effect=True)
        elif isinstance(node, Import):
            for alias in node.names:
                effects.binds.setdefault(bound_name(alias), []).append(node)
        elif isinstance(node, ast.AnnAssign) and node.value:
            _assign(effects, node, [node.target])
            _call(effects, node.value, for_effect=False)
        elif isinstance(node, ast.AugAssign):
            effects.changes.add(root(node.target))
        elif isinstance(node, ast.For):
            _assign(effects, node, [node.target])
        elif isinstance(node, ast.With):
            _assign(effects, node, [i.optional_vars for i in node.items if i.optional_vars])
        elif isinstance(node, ast.Delete):
            effects.changes.update(root(t) for t in node.targets if not isinstance(t, ast.Name))
        elif isinstance(node, ast.Global):
            effects.declared_global.update(node.names)
        elif isinstance(node, ast.Return) and node.value:
            _call(effects, node.value, for_effect=False)
        for part in (getattr(node, "test", None), getattr(node, "value", None)):
            if isinstance(named := getattr(part, "left", part), ast.NamedExpr):
                _assign(effects, node, [named.target])
    return effects


def _assign(effects: Effects, node: ast.stmt, targets: Iterable[ast.expr]) -> None:
    for target in targets:
        if isinstance(target, ast.Name):
            effects.binds.setdefault(target.id, []).append(node)
        elif isinstance(target, ast.Tuple | ast.List):
            _assign(effects, node, target.elts)
        elif isinstance(target, ast.Starred):
            _assign(effects, node, [target.value])
        else:
            effects.changes.add(root(target))


def _call(effects: Effects, call: ast.expr, for_effect: bool) -> None:
    if isinstance(call, ast.ListComp):
        call = call.elt
    if not isinstance(call, ast.Call):
        return
    effects.calls.append(call)
    name = last_name(call.func)
    if isinstance(call.func, ast.Attribute) and (for_effect or name in _CHANGING_METHODS):
        effects.receivers.add(root(call.func))
    if name in _IN_PLACE and call.args:
        effects.changes.add(root(call.args[0]))
    effects.changes.update(root(k.value) for k in call.keywords if k.arg == "out")
    if isinstance(call.func, ast.Call):
        _call(effects, call.func, for_effect)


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


def _is_filler(node: ast.stmt) -> bool:
    if isinstance(node, ast.Raise):
        return node.exc is not None and root(node.exc).startswith("NotImplemented")
    if isinstance(node, ast.Return):
        return is_placeholder(node.value)
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Pass)


def code_objects(code: CodeType) -> list[CodeType]:
    found = [code]
    for each in found:
        found += [constant for constant in each.co_consts if isinstance(constant, CodeType)]
    return found


def globals_read(code: CodeType) -> list[str]:
    """Return the global names that one code object reads.

    The compiler has already told locals from globals, and its output is quicker to scan than
    a syntax tree.
    """
    raw, names = code.co_code, []
    for found in _LOADS.finditer(raw[::2]):
        at = 2 * found.start()
        index = raw[at + 1]
        if at and raw[at - 2] == dis.EXTENDED_ARG:
            index += raw[at - 1] << 8
        names.append(code.co_names[index >> (_GLOBAL_SHIFT and raw[at] == _LOAD_GLOBAL)])
    return names
