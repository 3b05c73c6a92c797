"""Small automatic changes to a solution. Sharp checks catch each one that alters its results."""

import ast
import copy
from collections.abc import Iterator

_OPERATORS: dict[type[ast.AST], type[ast.AST]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
    ast.Mod: ast.FloorDiv,
    ast.Pow: ast.Mult,
    ast.MatMult: ast.Mult,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.GtE,
    ast.LtE: ast.Gt,
    ast.Gt: ast.LtE,
    ast.GtE: ast.Lt,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}
_PAIRS = ["min max", "argmin argmax", "minimum maximum", "mean sum", "std var", "zeros ones"]
_NAMES = {a: b for pair in _PAIRS for a, b in (pair.split(), pair.split()[::-1])}
_REMOVABLE = {"abs", "sqrt", "sorted", "sort", "log", "square", "sign"}


def mutants(source: str) -> list[str]:
    """Each differs from the source in one place."""
    tree = ast.parse(source)
    found = []
    for position, node in enumerate(ast.walk(tree)):
        for replacement in _changes(node):
            changed = copy.deepcopy(tree)
            target = list(ast.walk(changed))[position]
            found.append(ast.unparse(_Replace(target, replacement).visit(changed)))
    return list(dict.fromkeys(found))


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    def altered(**fields: object) -> ast.AST:
        changed = copy.copy(node)
        vars(changed).update(fields)
        return changed

    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op) if type(op) in _OPERATORS:
            yield altered(op=_OPERATORS[type(op)]())
        case ast.Compare(ops=[comparison]) if type(comparison) in _OPERATORS:
            yield altered(ops=[_OPERATORS[type(comparison)]()])
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(number) | float(number)):
            yield ast.Constant(number + 1)
            if number == 1:
                yield ast.Constant(0)
        case ast.UnaryOp(operand=operand) | ast.Attribute(attr="T", value=operand):
            yield operand
        case ast.Attribute(attr=name) if name in _NAMES:
            yield altered(attr=_NAMES[name])
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[argument]) if (
            name in _REMOVABLE
        ):
            yield argument
        case ast.Call(func=ast.Name(id=name)) if name in ("min", "max"):
            yield altered(func=ast.Name(_NAMES[name]))
    match node:
        case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Div(), left=left):
            yield left
        case ast.AugAssign() | ast.Expr() | ast.Assign(targets=[ast.Subscript()]):
            yield ast.Pass()


class _Replace(ast.NodeTransformer):
    def __init__(self, target: ast.AST, replacement: ast.AST) -> None:
        self.target, self.replacement = target, replacement

    def visit(self, node: ast.AST) -> ast.AST:
        return self.replacement if node is self.target else self.generic_visit(node)
