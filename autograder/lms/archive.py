"""The files of a download, whether it is a folder or a zip. Bytes are read only when asked for."""

import io
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

from fitgrade.autograder.errors import UserError
from fitgrade.autograder.grading.handins import ZIP_FAULTS, Budget, checked_entries, read_files
from fitgrade.autograder.runtime.source import Unreadable

MAX_ENTRIES = 500_000
_UTF8_NAME = 0x800  # a flag of a zip entry


@dataclass(frozen=True)
class Item:
    """A file or folder, on disk or inside a zip."""

    name: str
    is_dir: bool
    path: Path  # of the item itself, or of the zip that holds it
    inside: tuple[str, ...] | None = None

    def __str__(self) -> str:
        return str(self.path.joinpath(*self.inside or ()))

    def children(self) -> list["Item"]:
        """What a folder holds. Links are never followed."""
        if self.inside is not None:
            nodes = sorted(_load(self.path).find(self.inside).children.items())
            return [Item(n, bool(c.children), self.path, (*self.inside, n)) for n, c in nodes]
        try:
            return [
                Item(decodable(path.name), path.is_dir() and not path.is_symlink(), path)
                for path in sorted(self.path.iterdir())
            ]
        except OSError as error:
            raise UserError(f"{self}: {error.strerror}") from error

    def opened(self) -> "Item | None":
        """This item as a folder, if it is one or is a whole zip on disk."""
        if self.is_dir:
            return self
        if self.inside is None and self.name.lower().endswith(".zip") and self.path.is_file():
            with suppress(*ZIP_FAULTS):
                _load(self.path)
                return Item(self.name[:-4], True, self.path, ())
        return None

    def read(self, limit: int) -> bytes:
        """One file that the LMS wrote, for which the limits on hand-ins do not hold."""
        try:
            if self.inside is None:
                if self.path.is_file() and self.path.stat().st_size <= limit:
                    return self.path.read_bytes()
            elif (entry := _load(self.path).find(self.inside).entry) and entry.file_size <= limit:
                return _load(self.path).read(entry)
        except ZIP_FAULTS as error:
            raise UserError(f"{self}: it cannot be read, so download again ({error})") from error
        raise UserError(f"{self}: it must be a file of {limit // 2**20:,} MB at most")

    def preview(self) -> str:
        """The file's text, or "" if it cannot be read."""
        with suppress(Unreadable):
            return b"".join(read_items([(self.name, self)]).values()).decode(errors="replace")
        return ""


def read_items(items: Sequence[tuple[str, Item]]) -> dict[str, bytes]:
    """One hand-in's files, within the limits. Each item comes with the name it is to have."""
    files: dict[str, bytes] = {}
    budget = Budget()
    for name, item in items:
        for inner, data in _contents(item, budget).items():
            path = "/".join(filter(None, (name, inner))) or item.name
            while path in files:
                path = f"copy/{path}"
            files[path] = data
    if not files:
        raise Unreadable("No file was handed in.")
    return files


def decodable(name: str) -> str:
    """A file name can hold bytes that are no text."""
    return name.encode(errors="replace").decode()


def _contents(item: Item, budget: Budget) -> dict[str, bytes]:
    """By path inside the item, which is "" for a file."""
    if item.inside is None:
        files = read_files(item.path)
        for data in files.values():
            budget.spend(len(data))
        return {name if item.is_dir else "": data for name, data in files.items()}
    try:
        archive = _load(item.path)
        entries = archive.find(item.inside).entries()
        listing = cast(zipfile.ZipFile, SimpleNamespace(infolist=lambda: entries))
        checked = [entry for _, entry in checked_entries(item.name, listing, budget)]
        return {"/".join(_parts(e)[len(item.inside) :]): archive.read(e) for e in checked}
    except (*ZIP_FAULTS, KeyError):
        raise Unreadable(f"{item.name} is damaged or missing in {item.path.name}.") from None


@dataclass
class _Node:
    entry: zipfile.ZipInfo | None = None
    children: dict[str, "_Node"] = field(default_factory=dict)

    def entries(self) -> list[zipfile.ZipInfo]:
        nodes = [self]
        for node in nodes:
            nodes += node.children.values()
        return [node.entry for node in nodes if node.entry]


class _Zip:
    """A zip whose directory is parsed once."""

    def __init__(self, path: Path) -> None:
        self._file = zipfile.ZipFile(_Unshared(path))
        if len(self._file.infolist()) > MAX_ENTRIES:
            raise UserError(f"{path}: a download may hold {MAX_ENTRIES:,} files at most")
        self._root = _Node()
        for entry in self._file.infolist():
            node = self._root
            for part in _parts(entry):
                node = node.children.setdefault(part, _Node())
            if not entry.is_dir():
                node.entry = entry

    def find(self, parts: tuple[str, ...]) -> _Node:
        node = self._root
        for part in parts:
            node = node.children[part]
        return node

    def read(self, entry: zipfile.ZipInfo) -> bytes:
        with self._file.open(entry) as file:  # sized, since an entry can lie about its size
            return file.read(entry.file_size + 1)


class _Unshared(io.RawIOBase):
    """Opens the file for each read, so forked processes share no descriptor and no position."""

    def __init__(self, path: Path) -> None:
        self._path, self._position = path, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:
            offset += self._path.stat().st_size
        self._position = offset + (self._position if whence == io.SEEK_CUR else 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        with self._path.open("rb") as file:
            file.seek(self._position)
            count = file.readinto(buffer)
        self._position += count
        return count


def _load(path: Path) -> _Zip:
    status = path.stat()
    return _load_version(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=16)
def _load_version(path: Path, changed: int, size: int) -> _Zip:
    return _Zip(path)


def _parts(entry: zipfile.ZipInfo) -> list[str]:
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME:  # many zippers write UTF-8 without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
