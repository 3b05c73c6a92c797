"""The top-level statements of a student's file, each compiled only when it is needed."""

import __future__

import ast
import dis
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from types import CodeType

from .effects import Definition, Function, effects_of, last_name
from .parsing import BY_NAME, Block, parse

_BROKEN_NAME = re.compile(r"^(?:async +)?(?:def|class) +(\w+)|\A(\w+) *=(?!=)", re.M)
_NOTHING = compile("", "", "exec")
_LOAD_GLOBAL = dis.opmap["LOAD_GLOBAL"]
_LOADS = re.compile(b"[%s]" % re.escape(bytes([_LOAD_GLOBAL, dis.opmap["LOAD_NAME"]])))
_GLOBAL_SHIFT = sys.version_info >= (3, 11)  # the low bit of LOAD_GLOBAL's argument is a flag


class Statement:
    """One top-level statement. Without a node, it is a block that Python cannot parse."""

    def __init__(self, position: int, block: Block, node: ast.stmt | None, is_demo: bool) -> None:
        self.position = position
        self.block = block
        self.node = node or ast.Pass(lineno=1, col_offset=0)
        self.is_demo = is_demo  # under `if __name__ == "__main__"`
        self.is_cut_short = False
        self.effects = effects_of([self.node])
        self._error = block.error
        if node is None and (named := _BROKEN_NAME.search(block.text)):
            self.effects.binds[named[1] or named[2]] = [self.node]

    @property
    def place(self) -> str:
        return self.block.place(self.node.lineno)

    @property
    def is_unparsed(self) -> bool:
        return self.block.error is not None

    @property
    def is_conditional(self) -> bool:
        """Whether it may leave the names that it binds as they were."""
        return hasattr(self.node, "body") and not isinstance(self.node, Definition)

    @property
    def is_plain_import(self) -> bool:
        """Whether it is like `import a.b`, which adds to what `import a.c` gave."""
        return isinstance(self.node, ast.Import) and not self.node.names[0].asname

    @property
    def error(self) -> SyntaxError | None:
        """The syntax error, including those that only the compiler finds."""
        return self._error if self.code is _NOTHING else None

    @cached_property
    def code(self) -> CodeType:
        if self._error:
            return _NOTHING
        try:
            # Annotations stay unevaluated, so they may name things that are never loaded.
            module = ast.Module([self.node], [])
            flags = __future__.annotations.compiler_flag
            code: CodeType = compile(module, self.block.filename, "exec", flags, True, optimize=0)
            return code
        except SyntaxError as error:
            self._error = error
        except (ValueError, RecursionError, MemoryError):
            where = (self.block.filename, self.node.lineno, 1, "")
            self._error = SyntaxError("Python cannot read this code", where)
        return _NOTHING

    @cached_property
    def reads(self) -> dict[str, bool]:
        """The global names that it reads, each with whether it does so as soon as it runs."""
        postpones = isinstance(self.node, Function) or isinstance(
            getattr(self.node, "value", None), ast.Lambda
        )
        reads: dict[str, bool] = {}
        for code in reversed(code_objects(self.code)):
            in_function = code.co_flags & 1 and not code.co_name.endswith(("comp>", "genexpr>"))
            now = code is self.code or not (postpones or in_function)
            for name in globals_read(code):
                reads[name] = now or reads.get(name, False)
        if isinstance(self.node, Definition) and self.node.decorator_list:
            reads = dict.fromkeys(_annotation_names(self.node), True) | reads
        if self.uses_names_as_text:
            texts = (node.value for node in ast.walk(self.node) if isinstance(node, ast.Constant))
            words = (word for text in texts for word in re.findall(r"\w+", str(text)))
            reads = dict.fromkeys(words, not postpones) | reads
        return reads

    @property
    def uses_names_as_text(self) -> bool:
        return self.block.may_use_names_as_text and not BY_NAME.isdisjoint(self.words)

    @cached_property
    def words(self) -> set[str]:
        """Every global name and attribute that it mentions."""
        return {name for code in code_objects(self.code) for name in code.co_names}

    @cached_property
    def calls_now(self) -> list[ast.Call]:
        """The calls that it makes as it runs, outside the functions that it defines."""
        nodes: list[ast.AST] = [self.node]
        for node in nodes:
            if not isinstance(node, Function | ast.Lambda):
                nodes += ast.iter_child_nodes(node)
        return [node for node in nodes if isinstance(node, ast.Call)]

    @cached_property
    def callees(self) -> set[str]:
        """The plain names that it calls anywhere."""
        calls = (node for node in ast.walk(self.node) if isinstance(node, ast.Call))
        return {call.func.id for call in calls if isinstance(call.func, ast.Name)}

    def is_temporary(self, name: str) -> bool:
        """Say whether the name is the variable of one of its own loops."""
        return any(isinstance(node, ast.For) for node in self.effects.binds.get(name, ()))

    def with_node(self, node: ast.stmt) -> "Statement":
        return Statement(self.position, self.block, node, self.is_demo)

    def cut_short_by(self, stray: "Statement") -> None:
        """Fail with the error of a later line that was meant to be part of this function."""
        self.is_cut_short = True
        self._error = stray.error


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


def _annotation_names(node: Definition) -> Iterator[str]:
    """Decorators such as `dataclass` and `singledispatch` look these up."""
    for part in node.body if isinstance(node, ast.ClassDef) else node.args.args:
        if annotation := getattr(part, "annotation", None):
            yield from (name.id for name in ast.walk(annotation) if isinstance(name, ast.Name))


def statements_of(blocks: Iterable[Block]) -> list[Statement]:
    statements: list[Statement] = []
    unfinished = None  # the last function, if it has no `return` yet
    for block in blocks:
        for node, is_demo in _top_level(block):
            statement = Statement(len(statements), block, node, is_demo)
            statements.append(statement)
            if isinstance(node, Function):
                unfinished = None if isinstance(node.body[-1], ast.Return) else statement
            elif isinstance(node, ast.Return) and unfinished:
                if not any(isinstance(n, ast.Return) for n in ast.walk(unfinished.node)):
                    unfinished.cut_short_by(statement)
                unfinished = None
    return statements


def _top_level(block: Block) -> Iterator[tuple[ast.stmt | None, bool]]:
    if block.error:
        yield None, False
    for node in block.nodes:
        if isinstance(node, ast.If) and _is_main_test(node.test):
            yield from ((child, True) for child in node.body)
            yield from ((child, False) for child in node.orelse)
        elif isinstance(node, ast.Import) and len(node.names) > 1:
            # Apart, so that one that fails does not take the others with it.
            yield from ((ast.copy_location(ast.Import([a]), node), False) for a in node.names)
        elif isinstance(node, ast.ImportFrom) and len(node.names) > 1:
            for alias in node.names:
                single = ast.ImportFrom(node.module, [alias], node.level)
                yield ast.copy_location(single, node), False
        elif code := _exported_magic(node):
            for child in (child for inner in parse("", code) for child in inner.nodes):
                for part in ast.walk(child):
                    ast.copy_location(part, node)
                yield child, False
        else:
            yield node, False


def _exported_magic(node: ast.stmt) -> str | None:
    """Return the code of a `%%time` cell, which a notebook saved as a script holds as a string."""
    match node:
        case ast.Expr(
            ast.Call(
                ast.Attribute(attr="run_cell_magic" | "run_line_magic"),
                [ast.Constant("time" | "capture" | "prun"), *_, ast.Constant(str(code))],
            )
        ):
            return code
    return None


def _is_main_test(test: ast.expr) -> bool:
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        return any(map(_is_main_test, test.values))
    return (
        isinstance(test, ast.Compare)
        and isinstance(test.ops[0], ast.Eq)
        and "__name__" in map(last_name, (test.left, *test.comparators))
    )
