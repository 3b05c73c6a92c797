"""Finds a student's work, and the variant that it answers."""

from __future__ import annotations

from pathlib import Path

from ..source import KIT_SUPPORT, Source, Unreadable, read_sources
from ..variant import Stamp, read_stamp
from .kit import Kit, KitError
from .start import fingerprint

_START_FIRST = "First get your own files, with your student ID: python check.py start ID"


def code_files(kit: Kit) -> list[Path]:
    """The scripts and notebooks beside check.py, and the modules of packages beside it."""
    paths = [path for path in kit.folder.iterdir() if path.suffix.lower() in (".py", ".ipynb")]
    for package in kit.folder.glob("*/__init__.py"):
        if package.parent.name != KIT_SUPPORT:
            paths += package.parent.rglob("*.py")
    return sorted(path for path in paths if path.is_file() and not path.name.startswith("."))


def worked_copies(kit: Kit) -> list[Source]:
    """The files that hold answers, as the grader finds them. Untouched stubs count last."""
    started = kit.started()
    issued = started.files if started else {}
    files = {p.relative_to(kit.folder).as_posix(): p.read_bytes() for p in code_files(kit)}
    untouched = [n for n in files if n in issued and fingerprint(n, files[n]) == issued[n]]
    try:
        sources = read_sources(files, kit.manifest.points)
    except Unreadable as error:
        if started is None and not any(name.startswith(f"{kit.manifest.stem}.") for name in files):
            raise KitError(_START_FIRST) from None
        raise KitError(f"{error} `python check.py start ID` writes missing files again.") from None
    worked = [source for source in sources if source.name not in untouched]
    return worked or [max(sources, key=lambda source: source.name.endswith(".py"))]


def stamp_for(kit: Kit, source: Source | None = None) -> Stamp:
    """The stamp in the work, which travels with it, or else that of the folder."""
    stamp = read_stamp(source.text()) if source else None
    if stamp and kit.issued(stamp):
        return stamp
    if started := kit.started():
        return Stamp(started.student, started.code)
    raise KitError(_START_FIRST)
