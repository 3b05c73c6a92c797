"""Run the planned statements of a student's file and modules in fresh namespaces."""

import builtins
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import ModuleType
from typing import Any

from .imports import Rules
from .inert import NOTEBOOK_BUILTINS
from .script import Project, Script
from .slicing import Plan, Slicer
from .statements import Statement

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
        globals: object = None,
        locals: object = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> object:
        """Stand in for `__import__`."""
        if level and not name:
            return self._own_module("")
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

    def provide(self, name: str, reader: Statement | None = None) -> Any:
        """Run what the name needs, and return its value."""
        self._execute(self._slicer.plan(name, self._run.helpers, reader))
        if name in self._globals:
            return self._globals[name]
        if name in self._run.failures:
            raise self._run.failures[name][1]
        raise NameError(f"name {name!r} is not defined", name=name)

    def _provide_postponed(self, name: str) -> object:
        if reader := self._postponed.pop(name, None):
            self._execute(self._slicer.plan(name, self._run.helpers, reader))
        return self._globals[name]  # Python turns the KeyError into a NameError

    def _execute(self, plan: Plan) -> None:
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
            waiting = []
            for statement in steps:
                names = plan.steps[statement]
                # A later value of a name may be needed in passing, by another top-level line.
                passing = {n for n in names if n in plan.last and plan.last[n] < statement.position}
                lasting.update(self._values(passing - lasting.keys()))
                if isinstance(self._step(statement, names), NameError):
                    waiting.append(statement)
            if len(waiting) == len(steps):
                break
            steps = waiting
        self._globals.update(lasting)
        self._settled.update(plan.last)
        self._seen = set(self._globals)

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
            return error
        finally:
            self._globals.update(kept)
        for name in names:
            if self._run.failures.get(name, (None,))[0] is statement:
                del self._run.failures[name]
        return None
