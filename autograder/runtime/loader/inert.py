"""Stand-ins for plots, displays and progress bars: they accept anything and do nothing."""

import dis
import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any

import numpy as np

_PLOTTING = ("matplotlib", "mpl_toolkits", "pylab", "seaborn", "plotly", "IPython", "ipywidgets")
INERT_PACKAGES = frozenset((*_PLOTTING, "tqdm"))
_PYPLOT_NAMES = (
    *("axhline", "axis", "axvline", "bar", "close", "colorbar", "figure", "gca", "gcf", "grid"),
    *("hist", "imshow", "legend", "loglog", "plot", "savefig", "scatter", "semilogx", "semilogy"),
    *("show", "subplot", "subplots", "tight_layout", "title", "xlabel", "xlim", "ylabel", "ylim"),
    *("HTML", "Markdown", "Math", "clear_output", "display", "plt", "tqdm", "trange"),
)
_UNPACK_SEQUENCE = dis.opmap["UNPACK_SEQUENCE"]


class Inert:
    """Every attribute, item, call and sum of this is inert too."""

    __all__ = _PYPLOT_NAMES
    __array_ufunc__ = None  # so that `array * inert` comes here

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        return _WORKING.get(name, INERT)

    def __iter__(self) -> Iterator["Inert"]:
        # As many items as the caller unpacks: `line, = plt.plot(x)`, `n, bins, _ = plt.hist(x)`.
        caller = sys._getframe(1)
        opcode, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        return iter([INERT] * (count if opcode == _UNPACK_SEQUENCE else 2))

    def __len__(self) -> int:
        return 2

    def __float__(self) -> float:
        return 1.0

    def __format__(self, spec: str) -> str:
        return ""

    def __exit__(self, *error: object) -> None:
        """Let errors through."""

    def __mro_entries__(self, bases: object) -> tuple[()]:
        return ()

    def _ignore(self, *args: object, **kwargs: object) -> Any:
        return self

    __call__ = __enter__ = __getitem__ = __setitem__ = __neg__ = __lt__ = __gt__ = _ignore
    __add__ = __sub__ = __mul__ = __truediv__ = _ignore
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = _ignore


class Progress(Inert):
    """A progress bar, which passes its iterable through."""

    def __init__(self, iterable: Iterable[Any] = (), *args: object, **kwargs: Any) -> None:
        self.iterable = iterable
        self.total = kwargs.get("total")
        self.n = 0

    def __iter__(self) -> Iterator[Any]:
        return iter(self.iterable)

    def __len__(self) -> int:
        return len(self.iterable) if isinstance(self.iterable, Sized) else self.total or 0

    def __bool__(self) -> bool:
        return True

    def update(self, n: int = 1) -> None:
        self.n += n


class _Tqdm(Inert):
    """Both the package and the class of that name."""

    def __call__(self, *args: Any, **kwargs: Any) -> Progress:
        return Progress(*args, **kwargs)


class _Figure(Inert):
    def subplots(self, *args: Any, **kwargs: Any) -> object:
        return _subplots(*args, **kwargs)[1]


def _subplots(nrows: int = 1, ncols: int = 1, **options: object) -> tuple[Inert, object]:
    axes = np.frompyfunc(lambda _: INERT, 1, 1)(np.empty((nrows, ncols)))
    if not options.get("squeeze", True):
        return _Figure(), axes
    return _Figure(), axes.squeeze() if axes.size > 1 else INERT


def _no_input(prompt: object = "") -> str:
    raise EOFError("nobody is there to answer input()")


def _exit(code: object = None) -> None:
    raise SystemExit(code)


INERT = Inert()
_WORKING: dict[str, Callable[..., object]] = {
    "subplots": _subplots,
    "figure": _Figure(),
    "tqdm": _Tqdm(),
    "tqdm_notebook": _Tqdm(),
    "trange": lambda *args, **kwargs: Progress(range(*args)),
    "tnrange": lambda *args, **kwargs: Progress(range(*args)),
    "tenumerate": lambda items, start=0, **kwargs: enumerate(items, start),
    "tzip": lambda *items, **kwargs: zip(*items, strict=False),
}
NOTEBOOK_BUILTINS = {
    "display": INERT,
    "get_ipython": INERT,
    "breakpoint": INERT,
    "input": _no_input,
    "exit": _exit,
    "quit": _exit,
}


def stand_in(package: str) -> Inert:
    return _Tqdm() if package == "tqdm" else INERT
