"""Copies functions, with all that they need, into one self-contained module.

That is how a solution or a mistake becomes a hand-in, and how judges travel in the kit.
"""

import ast
import copy
import dis
import inspect
import textwrap
from collections.abc import Iterator, Mapping
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from fitgrade.autograder.authoring.signature import Options, option_names
from fitgrade.autograder.authoring.task import Function, Task
from fitgrade.autograder.errors import UserError

_RUNTIME = "fitgrade.autograder.runtime"


def bundle(functions: Mapping[str, Function], options: Options, runtime: str = _RUNTIME) -> str:
    """The source of a module that defines each function under its key, with options filled in.

    Names from the runtime package, such as Wrong, are imported from `runtime`.
    """
    module = _Module(set(functions), runtime)
    definitions = []
    for name, function in functions.items():
        node = _definition(function)
        node.args.kwonlyargs, node.args.kw_defaults = [], []
        node = _Specialise({key: options[key] for key in option_names(function)}).visit(node)
        definitions.append(module.link(node, name, function))
    sections = ["\n".join(sorted(module.imports)), *module.helpers, *definitions]
    return "\n\n\n".join(filter(None, sections)) + "\n"


def copied_with(function: Function) -> list[Function]:
    """The functions whose source a bundle of this one holds."""
    module = _Module(set(), _RUNTIME)
    module.link(_definition(function), function.__name__, function)
    return module.linked


class _Module:
    def __init__(self, taken: set[str], runtime: str) -> None:
        self.taken, self.runtime = taken, runtime
        self.imports: set[str] = set()
        self.helpers: list[str] = []
        self.linked: list[Function] = []
        self.names: dict[tuple[str, int], str] = {}

    def link(self, node: ast.FunctionDef, name: str, function: Function) -> str:
        """The function's source under a new name, after adding whatever it refers to."""
        self.linked.append(function)
        used = set(_global_names(function.__code__)) & function.__globals__.keys()
        node = _Link(self, {key: function.__globals__[key] for key in used}).visit(node)
        node.name = name
        return ast.unparse(ast.fix_missing_locations(node))

    def include(self, name: str, value: Any) -> str:
        """Add a global, and return its name in the bundle."""
        value = value.function if isinstance(value, Task) else value
        home = getattr(value, "__module__", None) or ""
        if isinstance(value, ModuleType):
            self.imports.add(_import("import", value.__name__, name))
        elif isinstance(value, FunctionType) and _ours(home) and not home.startswith(_RUNTIME):
            return self._copy(value.__name__, value)
        elif callable(value) and home:
            source = home.replace(_RUNTIME, self.runtime)
            self.imports.add(_import(f"from {source} import", value.__name__, name))
        else:
            return self._copy(name, value)
        return name

    def _copy(self, name: str, value: Any) -> str:
        if (name, id(value)) not in self.names:
            new = "_" + name.lstrip("_")
            while new in self.taken:
                new += "_"
            self.taken.add(new)
            self.names[name, id(value)] = new
            if isinstance(value, FunctionType):
                self.helpers.append(self.link(_definition(value), new, value))
            else:
                self.helpers.append(f"{new} = {_literal(name, value)}")
        return self.names[name, id(value)]


class _Link(ast.NodeTransformer):
    def __init__(self, module: _Module, scope: dict[str, Any]) -> None:
        self.module, self.scope = module, scope

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        owner = self.scope.get(node.value.id) if isinstance(node.value, ast.Name) else None
        if isinstance(owner, ModuleType) and _ours(owner.__name__):  # as in reference.ridge
            return ast.Name(self.module.include(node.attr, getattr(owner, node.attr)), ast.Load())
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self.scope:
            node.id = self.module.include(node.id, self.scope[node.id])
        return node


class _Specialise(ast.NodeTransformer):
    """Fills in option values and keeps only the branches that they take."""

    def __init__(self, options: Options) -> None:
        self.options = options

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(self.options[node.id]) if node.id in self.options else node

    def visit_If(self, node: ast.If | ast.IfExp) -> Any:
        self.generic_visit(node)
        if any(isinstance(part, ast.Name) for part in ast.walk(node.test)):
            return node
        return node.body if eval(ast.unparse(node.test), {}) else node.orelse

    visit_IfExp = visit_If

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.value, ast.Dict) and isinstance(node.slice, ast.Constant):
            for key, value in zip(node.value.keys, node.value.values, strict=True):
                if isinstance(key, ast.Constant) and key.value == node.slice.value:
                    return value
        return node

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(body := getattr(node, "body", None), list):
            returns = [i + 1 for i, line in enumerate(body) if isinstance(line, ast.Return)]
            body[:] = body[: min(returns, default=len(body))] or [ast.Pass()]
        return node


class _Bare(ast.NodeTransformer):
    """Drops annotations and docstrings."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        if ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
        node.returns = None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.Assign([node.target], node.value, lineno=0) if node.value else ast.Pass()


def _definition(function: Function) -> ast.FunctionDef:
    return copy.deepcopy(_parsed(function))


@cache
def _parsed(function: Function) -> ast.FunctionDef:
    if function.__closure__ or function.__name__ == "<lambda>":
        raise UserError(f"{_place(function)}: define this function with `def`, at the top level.")
    node = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    assert isinstance(node, ast.FunctionDef)
    node.decorator_list = []
    # A default may name a global, which the function's code does not mention.
    node.args.defaults = [_constant(value) for value in function.__defaults__ or ()]
    defaults = function.__kwdefaults__ or {}
    node.args.kw_defaults = [
        _constant(defaults[a.arg]) if a.arg in defaults else None for a in node.args.kwonlyargs
    ]
    _Bare().visit(node)
    return node


def _constant(value: object) -> ast.expr:
    return ast.parse(_literal("a default value", value), mode="eval").body


def _literal(name: str, value: object) -> str:
    text = repr(value.item() if hasattr(value, "item") and not hasattr(value, "__len__") else value)
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError):
        raise UserError(
            f"{name} cannot be copied into a stand-alone file. Solutions, mistakes, judges and "
            "properties may use imports, top-level functions and literal constants."
        ) from None
    return text


def _global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _ours(module: str) -> bool:
    return module.startswith("fitgrade")


def _import(keyword: str, name: str, alias: str) -> str:
    return f"{keyword} {name}" if name == alias else f"{keyword} {name} as {alias}"


def _place(function: Function) -> str:
    return f"{function.__code__.co_filename}, line {function.__code__.co_firstlineno}"
