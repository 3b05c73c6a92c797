"""A student's file and own modules, indexed by the names that their statements bind."""

import ast
import re
import sys
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import Enum, auto
from textwrap import indent

from ..source import Source
from .effects import (
    Function,
    Import,
    accepts,
    assigned_value,
    bound_name,
    is_draft,
    is_stub,
    last_name,
)
from .parsing import Block, parse
from .statements import Statement, code_objects, statements_of

MAX_DEPTH = 20  # of aliases, imports and calls that are followed

_WRITEFILE = re.compile(r"\s*%%(?:write)?file +(?:-a +)?(?:\S*/)?(\w+)\.py")
# A cell that is only a call of the kit's checker, or one of the kit's experiments.
_KIT_CELL = re.compile(r"check\(\W?\w*\W?\)\s*|if check\.ready\(.*(?:\n(?: .*)?)*")
_FOREIGN_CELL = re.compile(r"\s*%%(?:bash|sh|html|javascript|js|latex|markdown|script|sql|R)\b")


class Kind(Enum):
    """What a statement binds a name to. Of several bindings in one statement, the first counts."""

    FUNCTION = auto()  # the student's own function or class
    WRAPPER = auto()  # f = decorate(f)
    CALLABLE = auto()  # possibly a function: f = np.log, f = make_solver()
    IMPORT = auto()
    VALUE = auto()
    LEFTOVER = auto()  # a loop variable, or a function's name reused for its result
    STUB = auto()


class Project:
    """The graded file, with the modules that it may import."""

    def __init__(
        self, source: Source, tasks: Mapping[str, Sequence[str]], packages: Collection[str]
    ) -> None:
        self.tasks = {name: parameters for name, parameters in tasks.items() if parameters}
        self.blocks: dict[str, Block] = {}  # by the file name that their code objects carry
        self._packages = packages
        self._texts = dict(source.modules)
        self._scripts: dict[str, Script | None] = {}
        self._nesting = 0
        self.main = Script(self, list(self._code_cells(source)))

    def _code_cells(self, source: Source) -> Iterator[tuple[str, str]]:
        imported = set(re.findall(r"^(?:import|from) +(\w+)", source.text(), re.M))
        for number, cell in enumerate(source.cells, 1):
            if cell["kind"] == "script":
                yield source.name.rpartition("/")[2], cell["text"]
            elif cell["kind"] == "code" and not _is_idle(cell["text"]):
                if (written := _WRITEFILE.match(cell["text"])) and written[1] in imported:
                    self._texts[written[1]] = cell["text"]
                elif cell["text"].startswith("%%timeit"):  # which keeps none of its names
                    body = cell["text"].partition("\n")[2]
                    yield f"cell {number}", f'if __name__ == "__main__":\n{indent(body, " ")}'
                else:
                    yield f"cell {number}", cell["text"]

    def find(self, dotted: str) -> str | None:
        """Return the full name of the student's own module or folder that `dotted` imports."""
        top = dotted.partition(".")[0]
        if not self._texts or top in self._packages:
            return None
        if dotted in self._texts:
            return dotted
        if top in sys.stdlib_module_names:
            return None
        for name in self._texts:  # in another folder, as if sys.path led there
            if (at := f".{name}.".find(f".{dotted}.")) >= 0:
                return name[: at + len(dotted)]
        return None

    def module(self, dotted: str | None) -> "Script | None":
        name = self.find(dotted or "")
        if name is None or self._nesting > MAX_DEPTH:
            return None
        if name not in self._scripts:
            self._scripts[name] = None  # until it is built, for modules that import each other
            self._nesting += 1
            label = name.replace(".", "/") + ".py"
            self._scripts[name] = Script(self, [(label, self._texts.get(name, ""))])
            self._nesting -= 1
        return self._scripts[name]


class Script:
    """One file's statements, and which of them bind each name."""

    def __init__(self, project: Project, cells: Sequence[tuple[str, str]]) -> None:
        self.project = project
        self.blocks = [block for label, text in cells for block in parse(label, text)]
        project.blocks.update((block.filename, block) for block in self.blocks)
        self.statements = statements_of(self.blocks)
        self.binders: dict[str, list[Statement]] = {}
        self.stars: list[Statement] = []  # from library import *
        self.slow: set[int] = set()  # the positions of statements that were stopped as too slow
        self._uses_answer: dict[str, bool] = {}
        self._kinds: dict[tuple[Statement, str], Kind] = {}
        for statement in self.statements:
            for single in self._without_own_star(statement):
                for name in single.effects.binds:
                    self.binders.setdefault(name, []).append(single)
        self.stars += self.binders.pop("*", [])

    def _without_own_star(self, statement: Statement) -> Iterator[Statement]:
        """Turn `from utils import *` into one import a name, so that utils is sliced too."""
        for node in statement.effects.binds.get("*", ()):
            if isinstance(node, ast.ImportFrom) and (module := self.project.module(node.module)):
                self.stars += module.stars
                for name in module.binders:
                    alias = ast.copy_location(ast.alias(name), node)
                    single = ast.copy_location(ast.ImportFrom(node.module, [alias], 0), node)
                    yield statement.with_node(single)
                if node is statement.node:
                    return
        yield statement

    def binder(self, name: str, reader: Statement) -> Statement | None:
        """Return the last statement above `reader` that binds the name, or else the first below."""
        binders = self.binders.get(name)
        if not binders:
            return None
        above = bisect_left(binders, reader.position, key=lambda s: s.position)
        return binders[max(above - 1, 0)]

    def imported(self, statement: Statement, name: str) -> "tuple[Script, str] | None":
        """Follow `from utils import f` to the student's own module, and the name there."""
        for node in statement.effects.binds.get(name, ()):
            if isinstance(node, ast.ImportFrom) and (module := self.project.module(node.module)):
                return module, next(a.name for a in node.names if bound_name(a) == name)
        return None

    def own_module(self, name: str, reader: Statement) -> "Script | None":
        """Return the student's module that `import utils` binds to the name."""
        binder = self.binder(name, reader)
        for node in binder.effects.binds[name] if binder else ():
            if isinstance(node, ast.Import | ast.ImportFrom):
                dotted = next(alias.name for alias in node.names if bound_name(alias) == name)
                package = getattr(node, "module", None)
                return self.project.module(f"{package}.{dotted}" if package else dotted)
        return None

    def is_borrowed(self, name: str) -> bool:
        """Say whether the name is one of the student's modules, or comes from one."""
        binders = self.binders.get(name, ())
        return any(self.imported(each, name) or self.own_module(name, each) for each in binders)

    def borrowed(self, statement: Statement, names: set[str]) -> "Iterator[tuple[Script, str]]":
        """Yield what a statement, run for `names`, takes from the student's other modules."""
        yield from filter(None, (self.imported(statement, name) for name in names))
        for read in statement.reads:
            if module := self.own_module(read, statement):
                yield from ((module, word) for word in statement.words & module.binders.keys())

    def function(self, statement: Statement, name: str) -> Function | ast.Lambda | None:
        """Return the `def` or lambda that the statement binds to the name."""
        for node in reversed(statement.effects.binds.get(name, ())):
            value = getattr(node, "value", node)
            if isinstance(value, Function | ast.Lambda):
                return value
        return None

    def reaches_answer(self, start: str) -> bool:
        """Say whether a name stands for an answer, or for something that mentions one."""
        names, seen = [start], {start}
        for name in names:
            if name in self.project.tasks or self._uses_answer.get(name):
                self._uses_answer[start] = True
                return True
            if name not in self._uses_answer:
                for binder in self.binders.get(name, ()):
                    if not isinstance(binder.node, Import):
                        names += binder.reads.keys() - seen
                        seen.update(binder.reads)
        self._uses_answer.update(dict.fromkeys(names, False))
        return False

    def definitions(self, task: str) -> list[Statement]:
        """Return the statements that define a task. The last wins; results and imports never do."""
        count = len(self.project.tasks.get(task, ()))
        ranks: dict[Statement, int] = {}
        for statement in self.binders.get(task, ()):
            kind = self.kind(statement, task)
            if kind is Kind.FUNCTION:
                function = self.function(statement, task)
                fits = function is None or not count or accepts(function, count)
                # A notebook's kernel would still hold the definition before a broken one.
                is_skipped = statement.error and statement.block.label.startswith("cell ")
                is_whole = not is_skipped and not is_draft(statement.node)
                is_aside = statement.is_demo or isinstance(statement.node, ast.For | ast.While)
                ranks[statement] = 1 + 4 * fits + 2 * is_whole + (not is_aside)
            elif kind is Kind.CALLABLE:
                ranks[statement] = 0
        best = max(ranks.values(), default=0)
        return [statement for statement, rank in ranks.items() if rank == best]

    def kind(self, statement: Statement, name: str, depth: int = 0) -> Kind:
        key = statement, name
        if key not in self._kinds:
            self._kinds[key] = Kind.CALLABLE  # the answer for a circle, or a chain that is too long
            if depth < MAX_DEPTH:
                nodes = statement.effects.binds[name]
                kinds = [self._node_kind(statement, node, name, depth + 1) for node in nodes]
                self._kinds[key] = min(kinds, key=lambda kind: kind.value)
        return self._kinds[key]

    def _node_kind(self, statement: Statement, node: ast.stmt, name: str, depth: int) -> Kind:
        if statement.is_unparsed:
            defines = re.search(rf"(def|class) +{name}\b|\A\w+ *= *lambda", statement.block.text)
            return Kind.FUNCTION if defines else Kind.LEFTOVER
        if isinstance(node, Function | ast.ClassDef):
            return Kind.STUB if is_stub(node) and not statement.is_cut_short else Kind.FUNCTION
        if isinstance(node, ast.Import | ast.ImportFrom):
            return self._import_kind(statement, node, name, depth)
        if not isinstance(node, ast.Assign | ast.AnnAssign):
            return Kind.LEFTOVER if isinstance(node, ast.For) else Kind.VALUE
        value = assigned_value(node, name)
        if isinstance(value, ast.Lambda):
            return Kind.FUNCTION
        if isinstance(value, ast.Call):
            return self._call_kind(statement, value, name, depth)
        if isinstance(value, ast.Name):
            kind = self._kind_of_name(value.id, statement, depth)
            return Kind.CALLABLE if kind in (Kind.IMPORT, Kind.WRAPPER) else kind
        return Kind.CALLABLE if isinstance(value, ast.Attribute) else Kind.VALUE

    def _kind_of_name(self, name: str, reader: Statement, depth: int) -> Kind:
        binder = self.binder(name, reader)
        return self.kind(binder, name, depth) if binder else Kind.IMPORT

    def _import_kind(
        self, statement: Statement, node: ast.Import | ast.ImportFrom, name: str, depth: int
    ) -> Kind:
        if origin := self.imported(statement, name):
            module, original = origin
            kinds = [module.kind(s, original, depth) for s in module.binders.get(original, ())]
            return min(kinds, key=lambda kind: kind.value, default=Kind.IMPORT)
        is_renamed = any(a.asname == name != a.name for a in node.names)
        return Kind.CALLABLE if is_renamed and name in self.project.tasks else Kind.IMPORT

    def _call_kind(self, statement: Statement, call: ast.Call, name: str, depth: int) -> Kind:
        callee = last_name(call.func)
        if isinstance(call.func, ast.Name) and callee == name:
            return Kind.LEFTOVER
        if any(k.arg in self.project.tasks.get(name, ()) for k in call.keywords):
            return Kind.VALUE  # such as partial(ridge, lam=1), which no longer takes lam
        maker = self.binder(callee, statement) if isinstance(call.func, ast.Name) else None
        is_own = maker is not None and self.kind(maker, callee, depth) is Kind.FUNCTION
        if maker and is_own and not _may_return_function(maker):
            return Kind.VALUE
        first = call.args[0] if call.args else None
        takes_function = isinstance(first, ast.Lambda) or (
            isinstance(first, ast.Name)
            and self._kind_of_name(first.id, statement, depth) in (Kind.FUNCTION, Kind.WRAPPER)
        )
        if takes_function and len(call.args) == 1:
            if getattr(first, "id", None) == name:
                return Kind.WRAPPER
            if callee in ("partial", "vectorize"):
                return Kind.FUNCTION
        return Kind.CALLABLE if is_own or takes_function or callee == "partial" else Kind.VALUE


def _is_idle(cell: str) -> bool:
    """Say whether a cell can play no part in any answer, so that it need not be parsed."""
    return bool(_KIT_CELL.fullmatch(cell) or _FOREIGN_CELL.match(cell))


def _may_return_function(maker: Statement) -> bool:
    if isinstance(maker.node, ast.ClassDef):
        return "__call__" in maker.words
    if not isinstance(maker.node, Function) or "partial" in maker.words:
        return True
    return any(not c.co_name.endswith(("comp>", "expr>")) for c in code_objects(maker.code)[2:])
