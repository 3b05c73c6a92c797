"""Run the planned statements of a student's file and modules in fresh namespaces."""

import ast
import builtins
import copy
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from types import ModuleType
from typing import Any

from .effects import Function
from .explain import headline_of
from .imports import Banned, NotAllowed, Rules
from .inert import NOTEBOOK_BUILTINS
from .script import Project, Script
from .slicing import Plan, Slicer
from .statements import Statement
from .stopwatch import stopwatch

MODULE_NAME = "_hand_in"
_PASSES = 10  # over statements that need a name from further down


class Run:
    """One loading of an answer: the namespaces of the file and its modules, and what failed."""

    def __init__(
        self,
        project: Project,
        slicer: Callable[[Script], Slicer],
        rules: Rules,
        helpers: Mapping[str, Callable[..., object]],
    ) -> None:
        self.project = project
        self.rules = rules
        self.helpers = helpers
        self.failures: dict[str, tuple[Statement, BaseException]] = {}  # by the name left unset
        self._slicer = slicer
        self._modules: dict[str, ModuleType] = {}
        self.main = Namespace(self, slicer(project.main), MODULE_NAME)

    def import_module(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: object = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> object:
        """Stand in for `__import__`."""
        if level:
            importer = (globals or {}).get("__name__", "").split(".")[1:]
            sibling = ".".join([*importer[:-level], name]).strip(".")
            if not name or self.project.find(sibling):
                return self._own_module(sibling)
        if self.project.find(name):
            return self._own_module(name if fromlist else name.partition(".")[0])
        caller = sys._getframe(1)
        block = self.project.blocks.get(caller.f_code.co_filename)
        return self.rules.import_library(name, fromlist, block, caller.f_lineno)

    def _own_module(self, dotted: str) -> ModuleType:
        name = self.project.find(dotted) or ""
        if name not in self._modules:
            script = self.project.module(name) or Script(self.project, [])
            namespace = Namespace(self, self._slicer(script), f"{MODULE_NAME}.{name}")

            def provide(attribute: str) -> object:
                child = f"{name}.{attribute}".lstrip(".")
                if attribute not in script.binders and self.project.find(child):
                    return self._own_module(child)
                try:
                    if not attribute.startswith("__"):
                        return namespace.provide(attribute)
                except NameError as error:
                    if error.name != attribute:
                        raise
                raise AttributeError(f"{name}.py does not define {attribute}")

            vars(namespace.module)["__getattr__"] = provide
            self._modules[name] = namespace.module
        return self._modules[name]


class _Builtins(dict[str, Any]):
    """The last place where Python looks for a global, so a postponed one is set from here."""

    provide: Callable[[str], object]

    def __missing__(self, name: str) -> object:
        return self.provide(name)


class Namespace:
    def __init__(self, run: Run, slicer: Slicer, name: str) -> None:
        self.module = ModuleType(name)
        sys.modules[name] = self.module  # dataclasses and pickle look their module up there
        self._run = run
        self._slicer = slicer
        self._globals = vars(self.module)
        self._globals.update(run.helpers, __file__=f"{name}.py")
        self._settled = set(run.helpers)  # names that have their lasting value
        self._seen: set[str] = set()  # the names that were set after the last plan
        self._done: set[Statement] = set()
        self._postponed: dict[str, Statement] = {}
        self._builtins = vars(builtins) | NOTEBOOK_BUILTINS | run.rules.banned_builtins
        self._builtins["__import__"] = run.import_module

    def provide(self, name: str, seconds: float = 0) -> Any:
        """Run what the name needs, and return its value. `seconds` limits doubtful steps."""
        self._execute(self._slicer.plan(name, self._run.helpers), seconds)
        if name in self._globals:
            return self._globals[name]
        if name in self._run.failures:
            raise self._run.failures[name][1]
        raise NameError(f"name {name!r} is not defined", name=name)

    def _provide_postponed(self, name: str) -> object:
        if reader := self._postponed.pop(name, None):
            self._execute(self._slicer.plan(name, self._run.helpers, reader))
        return self._globals[name]  # Python turns the KeyError into a NameError

    def _execute(self, plan: Plan, seconds: float = 0) -> None:
        self._postponed.update(plan.postponed)
        # A dict subclass slows every global lookup, so the graded file uses one only if it must.
        is_lazy = self._postponed or self.module.__name__ != MODULE_NAME
        if is_lazy and not isinstance(self._builtins, _Builtins):
            self._builtins = _Builtins(self._builtins)
            self._builtins.provide = self._provide_postponed
        self._globals["__builtins__"] = self._builtins

        self._settled.update(self._globals.keys() - self._seen)  # as by `utils.TOL = 0`
        lasting = self._values(self._settled)
        steps = [statement for statement in plan.steps if statement not in self._done]
        self._done.update(steps)
        for _ in range(_PASSES):
            waiting: list[Statement] = []
            for statement in steps:
                names = plan.steps[statement]
                # A later value of a name may be needed in passing, by another top-level line.
                passing = {n for n in names if n in plan.last and plan.last[n] < statement.position}
                lasting.update(self._values(passing - lasting.keys()))
                is_timed = seconds and statement in plan.doubtful
                with stopwatch(statement, seconds) if is_timed else nullcontext():
                    error = self._step(statement, names)
                if isinstance(error, NameError):
                    waiting.append(statement)
                elif isinstance(statement.node, Function):  # it replaces an earlier version
                    waiting = [each for each in waiting if each.effects.binds.keys() != names]
            if len(waiting) == len(steps):
                break
            steps = waiting
        for name, (statement, _) in list(self._run.failures.items()):
            if statement in plan.steps and name not in self._globals and not statement.error:
                self._define_without_defaults(statement)
        self._globals.update(lasting)
        self._settled.update(plan.last)
        self._seen = set(self._globals)

    def _define_without_defaults(self, statement: Statement) -> None:
        """`def fit(X=X_train)` is a whole function, even though its data could not be read."""

        def usable(default: Any) -> Any:
            try:
                if default:
                    eval(compile(ast.Expression(default), "", "eval"), self._globals)
            except (Exception, NotAllowed):
                failed, error = next(iter(self._run.failures.values()))
                cause = f"{failed.place} failed with {headline_of(error).rstrip('.')}"
                self._builtins["__unset__"] = Banned(f"the default {ast.unparse(default)}", cause)
                return ast.copy_location(ast.Name("__unset__", ast.Load()), default)
            return default

        if isinstance(node := copy.copy(statement.node), Function):
            node.args = copy.copy(node.args)
            node.args.defaults = [*map(usable, node.args.defaults)]
            node.args.kw_defaults = [*map(usable, node.args.kw_defaults)]
            self._step(statement.with_node(node), {node.name})

    def _values(self, names: Iterable[str]) -> dict[str, object]:
        return {name: self._globals[name] for name in names if name in self._globals}

    def _step(self, statement: Statement, names: set[str]) -> BaseException | None:
        """Run a statement for the sake of `names`, and leave the other names as they were."""
        binds = statement.effects.binds
        kept = self._values((self._slicer.script.binders if "*" in binds else binds).keys() - names)
        try:
            if statement.error:
                raise statement.error
            exec(statement.code, self._globals)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            for name in names:
                self._run.failures.setdefault(name, (statement, error))
            if isinstance(error, NotAllowed) and isinstance(statement.node, Function):
                self._globals.pop(statement.node.name, None)  # it did replace the earlier version
            return error
        finally:
            self._globals.update(kept)
        for name in names:
            if self._run.failures.get(name, (None,))[0] is statement:
                del self._run.failures[name]
        return None
