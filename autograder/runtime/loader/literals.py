"""Read the answer to a data question from the text of an assignment, without running it."""

import ast
import operator
from collections.abc import Callable, Iterator
from typing import Any

from .effects import assigned_value, is_placeholder, last_name
from .script import Script
from .statements import Statement

_CONTAINERS = {"array", "asarray", "matrix"}
_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    **dict.fromkeys(("float", "float64", "float32"), float),
    **dict.fromkeys(("int", "int64", "int32"), int),
    "list": list,
    "tuple": tuple,
    "set": set,
    "str_": str,
}
_ARITHMETIC: dict[type, Callable[[Any, Any], object]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: lambda base, power: float(base) ** power,  # an integer power could take for ever
}


def assignments(script: Script, name: str) -> Iterator[tuple[Statement, ast.expr | None]]:
    """Yield, last first, what is assigned to a variable: None if that cannot be told."""
    for statement in reversed(script.binders.get(name, ())):
        if origin := script.imported(statement, name):
            module, original = origin
            binders = reversed(module.binders.get(original, ()))
            yield from (pair for binder in binders for pair in _assigned(binder, original))
        else:
            yield from _assigned(statement, name)


def _assigned(statement: Statement, name: str) -> Iterator[tuple[Statement, ast.expr | None]]:
    for node in reversed(statement.effects.binds[name]):
        value = assigned_value(node, name)
        if value is None or not is_placeholder(value):
            yield statement, value


def evaluate(node: ast.expr | None) -> object:
    """Return the value of a literal, as NumPy prints it or as plain arithmetic. Or ValueError."""
    try:
        return _evaluate(node)
    except (TypeError, ArithmeticError, RecursionError) as error:
        raise ValueError(str(error)) from None


def _evaluate(node: ast.expr | None) -> Any:
    if node is None or is_placeholder(node):
        raise ValueError("no value")
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        container = {ast.List: list, ast.Tuple: tuple, ast.Set: set}[type(node)]
        return container(map(_evaluate, node.elts))
    if isinstance(node, ast.Call) and len(node.args) == 1:
        if last_name(node.func) in _CONTAINERS:
            return _evaluate(node.args[0])
        if convert := _CONVERSIONS.get(last_name(node.func)):
            return convert(_evaluate(node.args[0]))
    if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
        left, right = _evaluate(node.left), _evaluate(node.right)
        if isinstance(left, int | float) and isinstance(right, int | float):
            return _ARITHMETIC[type(node.op)](left, right)
    return ast.literal_eval(node)
