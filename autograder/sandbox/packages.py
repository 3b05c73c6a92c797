"""What a worker may import: loading it in the warm parent, and listing the paths it needs."""

import importlib
import importlib.machinery as machinery
import os
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib.util import find_spec, spec_from_file_location
from pathlib import Path

# Loaded once, so that no student's time or memory pays for them.
_SUBPACKAGES = {
    "numpy": "random linalg ma polynomial fft typing",
    "scipy": "linalg optimize stats special sparse spatial interpolate",
    "sklearn": "linear_model metrics model_selection preprocessing pipeline neighbors tree "
    "ensemble decomposition",
    "statsmodels": "api",
}
# These link to libraries outside Python's folders, which a worker cannot open.
_LINKED = "zlib _bz2 _lzma _hashlib _ssl _sqlite3 _uuid _decimal pyexpat _ctypes"
_NOT_STANDARD = ("site-packages", "dist-packages", "test", "sitecustomize.py")


class BadPackage(Exception):
    """A package in `allow` cannot be used."""


def load(allow: Sequence[str]) -> list[Path]:
    """Import the allowed packages, and list the files and folders that workers may read."""
    before = set(sys.modules)
    for name in dict.fromkeys(["numpy", *allow]):
        _import_allowed(name)
    for name in _LINKED.split():
        with suppress(ImportError):  # this Python was built without it
            importlib.import_module(name)
    _use_once()

    loaded = {name for name in sys.modules.keys() - before if "." not in name}
    names = (loaded | {name.partition(".")[0] for name in allow}) - sys.stdlib_module_names
    paths = [path for name in sorted(names) for path in _locations(name)]
    if set(allow) - {"numpy"}:  # NumPy needs nothing else, and looking is slow
        paths += _installed_with(names)
    ours = Path(__file__).resolve().parents[2]
    paths = [path for path in paths if not ours.is_relative_to(path.resolve())]
    return [path for path in dict.fromkeys(_standard_library() + paths) if path.exists()]


def _import_allowed(name: str) -> None:
    top = name.partition(".")[0]
    if top == "fitgrade":
        raise BadPackage("`allow` cannot list 'fitgrade': it holds the solutions.")
    if not top.isidentifier() or find_spec(top) is None:
        raise BadPackage(
            f"`allow` lists '{name}', which is not installed for {sys.executable}. Install it, "
            "or correct the name: it is the one used in `import`, such as 'sklearn'."
        )
    try:
        importlib.import_module(name)
        for subpackage in _SUBPACKAGES.get(name, "").split():
            importlib.import_module(f"{name}.{subpackage}")
    except Exception as error:
        raise BadPackage(f"`allow` lists '{name}', which fails to import: {error!r}") from error


def _use_once() -> None:
    """Let libraries do now the set-up that they could not do confined."""
    import numpy as np

    # A BLAS loads its kernels and maps its buffers at first use, and exits if it cannot.
    square = np.eye(128)
    np.linalg.solve(square @ square, square[0])
    if "scipy.linalg" in sys.modules:  # which brings a BLAS of its own
        sys.modules["scipy.linalg"].lu_factor(square)
    if "sklearn" in sys.modules:  # looks for thread pools in /proc, and remembers them
        neighbors = importlib.import_module("sklearn.neighbors")
        neighbors.NearestNeighbors(algorithm="brute").fit(square).kneighbors()


def _standard_library() -> list[Path]:
    """Its entries one by one, since the folder itself may hold site-packages."""
    folders = [Path(os.__file__).parent, *(Path(p) for p in sys.path if p.endswith("lib-dynload"))]
    return [
        entry
        for folder in folders
        if folder.is_dir()
        for entry in folder.iterdir()
        if entry.name not in _NOT_STANDARD and not entry.name.startswith("config-")
    ]


def _locations(name: str) -> list[Path]:
    spec = getattr(sys.modules[name], "__spec__", None)
    if spec is None or spec.name != name:  # an alias of a module inside some package
        return []
    places = spec.submodule_search_locations or ([spec.origin] if spec.has_location else [])
    return [Path(place) for place in places]


def _installed_with(names: set[str]) -> list[Path]:
    """The top-level paths of the distributions that provide `names`, and of all they require."""
    from importlib import metadata

    def entries(distribution: metadata.Distribution) -> set[str]:
        record = distribution.read_text("RECORD") or ""
        return set(re.findall(r"^(?!__)\w[^/,]*", record, re.MULTILINE))

    pending = [each for each in metadata.distributions() if entries(each) & names]
    paths: list[Path] = []
    seen = {"fitgrade"}
    while pending:
        distribution = pending.pop()
        if distribution.name in seen:
            continue
        seen.add(distribution.name)
        paths += [Path(str(distribution.locate_file(entry))) for entry in entries(distribution)]
        for requirement in distribution.requires or []:
            if not re.search(r"\bextra *==", requirement):
                pending += metadata.distributions(name=re.split(r"[^\w.-]", requirement)[0])
    return paths


def import_only_from(paths: Iterable[Path]) -> None:
    """Make any other package look absent, however it was installed."""
    sys.path.clear()
    sys.path_importer_cache.clear()
    sys.dont_write_bytecode = True
    # An editable install leaves a finder that knows where its package is.
    sys.meta_path[:] = [
        finder for finder in sys.meta_path if not finder.__module__.startswith("__editable__")
    ]
    sys.meta_path.append(_TopLevelFinder(paths))


class _TopLevelFinder:
    """Finds modules in a table, since workers cannot list the folders on the import path."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths: dict[str, list[Path]] = {}
        for path in paths:
            self._paths.setdefault(path.name.partition(".")[0], []).append(path)

    def find_spec(
        self, name: str, path: object = None, target: object = None
    ) -> machinery.ModuleSpec | None:
        for found in self._paths.get(name, []):
            if found.name.removeprefix(name) in machinery.all_suffixes():
                return spec_from_file_location(name, found)
            if found.name == name and (found / "__init__.py").exists():
                return spec_from_file_location(name, found / "__init__.py")
            if found.name == name and found.is_dir():
                namespace = machinery.ModuleSpec(name, None, is_package=True)
                namespace.submodule_search_locations = [str(found)]
                return namespace
        return None
