"""The assignment's `allow` and `forbid` rules, as seen from a student's namespace.

Real modules are never changed, so NumPy can go on using a function that is forbidden.
"""

import ast
import builtins
import contextlib
import pkgutil
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any, NoReturn

from .effects import Import, effects_of, last_name, statements_in
from .inert import INERT_PACKAGES, stand_in
from .parsing import Block

_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}
_WELL_KNOWN = {"cvxpy", "jax", "numba", "pandas", "scipy", "sklearn", "statsmodels", "torch"}


class NotAllowed(BaseException):
    """An answer used what the assignment rules out. `except Exception` does not hide it."""


class Banned:
    """Something that may be imported and passed around, but not used."""

    __all__ = ()

    def __init__(self, name: str, rule: str) -> None:
        self.__name = name
        self.__rule = rule

    def __getattr__(self, name: str) -> "Banned":
        if name.startswith("__") and not name.startswith(("__array", "__version")):
            raise AttributeError(name)
        if name.startswith("__array"):
            self._refuse()
        return Banned(f"{self.__name}.{name}", self.__rule)

    def __instancecheck__(self, value: object) -> bool:
        return False  # `isinstance(X, pd.DataFrame)` needs no pandas to be answered

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise NotAllowed(f"Your code uses {self.__name}, but {self.__rule}.")

    __call__ = __getitem__ = __iter__ = __enter__ = __exit__ = __mro_entries__ = _refuse
    __float__ = __index__ = __neg__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
    __add__ = __sub__ = __mul__ = __truediv__ = __pow__ = __matmul__ = __mod__ = _refuse
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rpow__ = __rmatmul__ = __rmod__ = _refuse


class Rules:
    def __init__(self, allow: Sequence[str], forbid: Sequence[str]) -> None:
        self.packages = {"numpy", *(name.partition(".")[0] for name in allow)} - {"fitgrade"}
        self._forbid = set(forbid)
        self._guarded = {name.partition(".")[0] for name in forbid}
        self._forbidden_objects: dict[str, dict[int, tuple[str, object]]] = {}
        self._views: dict[str, ModuleType] = {}
        self.banned_builtins = {
            short: self._forbidden(short)
            for name in forbid
            if hasattr(builtins, short := name.removeprefix("builtins."))
        }

    @property
    def rule(self) -> str:
        packages = ", ".join(sorted(self.packages))
        return f"this assignment allows only {packages} and Python's standard library"

    def is_importable(self, name: str) -> bool:
        top = name.partition(".")[0]
        return top in self.packages or top in sys.stdlib_module_names or top in INERT_PACKAGES

    def import_library(
        self, name: str, fromlist: Sequence[str] | None, block: Block | None, line: int
    ) -> object:
        """Do what `__import__` does for an import on this line of the student's code."""
        top = name.partition(".")[0]
        if top == "fitgrade":
            raise ModuleNotFoundError("No module named 'fitgrade'", name=top)
        if top == "pylab" and fromlist == ("*",):
            return self._pylab()
        if top in INERT_PACKAGES:
            return stand_in(top)
        if not self.is_importable(top):
            if block and self._has_fallback(block, line):
                raise ModuleNotFoundError(f"No module named {top!r}: {self.rule}", name=top)
            own = "" if top in _WELL_KNOWN else f". If {top}.py is yours, zip it with your work"
            return Banned(name if fromlist else top, self.rule + own)
        module = builtins.__import__(name, fromlist=fromlist or ())
        return self._visible(module, name if fromlist else top)

    def _pylab(self) -> ModuleType:
        pylab, plots = ModuleType("pylab"), stand_in("pylab")
        vars(pylab).update({name: getattr(plots, name) for name in plots.__all__})
        for source in ("numpy", "numpy.linalg", "numpy.random"):
            module: Any = self.import_library(source, ("*",), None, 0)
            names = set(module.__all__) - {"abs", "bool", "bytes", "max", "min", "pow", "round"}
            vars(pylab).update({n: getattr(module, n) for n in names if not n.startswith("_")})
        vars(pylab)["np"] = self.import_library("numpy", None, None, 0)
        return pylab

    def _has_fallback(self, block: Block, line: int) -> bool:
        """Say whether the line is in a `try` that is ready for its import to fail."""
        for node in block.tries_around(line):
            for handler in node.handlers:
                caught = getattr(handler.type, "elts", [handler.type])
                if handler.type is None or _IMPORT_ERRORS.intersection(map(last_name, caught)):
                    return self._is_fallback(node, handler, line)
        return False

    def _is_fallback(self, node: ast.Try, handler: ast.ExceptHandler, line: int) -> bool:
        """A handler that gives up, or only complains of imports that it skips, is no fallback."""
        effects, body = effects_of(handler.body), list(statements_in(handler.body))
        if any(isinstance(child, ast.Raise) for child in body) or any(
            last_name(call.func) in ("exit", "quit") for call in effects.calls
        ):
            return False
        skipped = [
            getattr(child, "module", None) or alias.name
            for child in statements_in(node.body)
            if isinstance(child, Import) and child.lineno >= line
            for alias in child.names
        ]
        has_plan = effects.binds or any(isinstance(child, ast.Return) for child in body)
        return bool(has_plan) or not any(map(self.is_importable, skipped))

    def _visible(self, value: object, path: str) -> object:
        """Return what the student gets for the library object at this dotted path."""
        if isinstance(value, ModuleType):
            top = value.__name__.partition(".")[0]
            if top == "importlib" or top in self._guarded:
                if name := self._forbidding(value, path):
                    return self._forbidden(name)
                return self._view(value)
        elif path == "importlib.import_module":
            return lambda name, package=None: self.import_library(name, ("_",), None, 0)
        elif name := self._forbidding(value, path):
            return self._forbidden(name)
        return value

    def _forbidding(self, value: object, path: str) -> str | None:
        """Return the forbidden name that covers a value, under whatever name it was reached."""
        top = path.partition(".")[0]
        if top not in self._forbidden_objects:
            self._forbidden_objects[top] = {}
            for name in self._forbid:
                if name.startswith(f"{top}."):
                    with contextlib.suppress(ImportError, AttributeError, ValueError):
                        found = pkgutil.resolve_name(name)
                        self._forbidden_objects[top][id(found)] = name, found
        if known := self._forbidden_objects[top].get(id(value)):
            return known[0]
        homes = f"{path}.", f"{getattr(value, '__module__', '')}."
        return next((n for n in self._forbid if any(h.startswith(f"{n}.") for h in homes)), None)

    def _forbidden(self, name: str) -> Banned:
        return Banned(name, f"this assignment forbids {name}: write that step yourself")

    def _view(self, module: ModuleType) -> ModuleType:
        """Return a copy of a module that fills on demand, with the forbidden names replaced."""
        name = module.__name__
        if name not in self._views:
            view = self._views[name] = ModuleType(name, module.__doc__)

            def look_up(attribute: str) -> object:
                if attribute == "__all__" and not hasattr(module, attribute):
                    return [public for public in dir(module) if not public.startswith("_")]
                value = self._visible(getattr(module, attribute), f"{name}.{attribute}")
                setattr(view, attribute, value)
                return value

            vars(view).update(__getattr__=look_up, __dir__=module.__dir__)
        return self._views[name]
