"""Read a hand-in from disk and open its zips, in memory and within limits."""

import io
import re
import stat
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fitgrade.autograder.runtime.source import KIT_SUPPORT, Unreadable

MAX_BYTES = 100_000_000  # as handed in, and again once unpacked
MAX_FILES = 5_000
ZIP_LEVELS = 2

# Never opened, and not counted against the limits.
_JUNK = {
    KIT_SUPPORT,
    "__MACOSX",
    "__pycache__",
    ".DS_Store",
    ".OTTER_LOG",
    ".git",
    ".idea",
    ".ipynb_checkpoints",
    ".mypy_cache",
    ".pytest_cache",
    ".venv",
    ".virtual_documents",
    ".vscode",
    "site-packages",
    "Thumbs.db",
    "venv",
}
_ESCAPING_PATH = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")
ZIP_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)


class _BrokenZip(Unreadable):
    """A zip that is damaged rather than unsafe, so the files beside it can still be graded."""


@dataclass
class Budget:
    size: int = 0
    files: int = 0

    def spend(self, size: int) -> None:
        self.size += size
        self.files += 1
        if self.size > MAX_BYTES:
            raise Unreadable(f"The hand-in is larger than the limit of {MAX_BYTES // 10**6} MB.")
        if self.files > MAX_FILES:
            raise Unreadable(f"The hand-in holds more than the limit of {MAX_FILES:,} files.")


def read_files(path: Path) -> dict[str, bytes]:
    """Return a file, or the files in a folder, by their paths inside the hand-in."""
    files, budget = {}, Budget()
    pending = [path]
    try:
        while pending:
            entry = pending.pop()
            inside = path.name if entry == path else entry.relative_to(path).as_posix()
            name = inside.encode(errors="replace").decode()
            status = entry.lstat()
            budget.spend(status.st_size)
            if stat.S_ISDIR(status.st_mode):
                pending += (child for child in entry.iterdir() if not _is_junk(child.name))
            elif stat.S_ISREG(status.st_mode):
                files[name] = entry.read_bytes()
            else:
                raise Unreadable(f"{name} is a link or a device. Hand in the file itself.")
    except OSError as error:
        raise Unreadable(f"{name} could not be read: {error.strerror}.") from None
    return dict(sorted(files.items()))


def unpack(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Replace each zip by its files, and drop junk. A broken zip among other files stays packed."""
    return dict(_unpack(files, ZIP_LEVELS, Budget()))


def _unpack(files: Mapping[str, bytes], levels: int, budget: Budget) -> Iterator[tuple[str, bytes]]:
    kept = {name: data for name, data in files.items() if not _is_junk(name)}
    for name, data in kept.items():
        if not levels or not _is_zip(name, data):
            yield name, data
            continue
        try:
            members = _open_zip(name, data, budget)
        except _BrokenZip:
            if len(kept) == 1:
                raise
            yield name, data
            continue
        prefix = f"{name}/" if len(kept) > 1 else ""
        for member, content in _unpack(members, levels - 1, budget):
            yield prefix + member, content


def _is_junk(name: str) -> bool:
    return any(part in _JUNK or part.startswith("._") for part in name.split("/"))


def _is_zip(name: str, data: bytes) -> bool:
    suffix = PurePosixPath(name).suffix.lower()  # a .docx or .npz is a zip too, but not a folder
    return suffix == ".zip" or (suffix in ("", ".py", ".ipynb") and data.startswith(b"PK\3\4"))


def _open_zip(name: str, data: bytes, budget: Budget) -> dict[str, bytes]:
    if data.count(b"PK\1\2") > 10 * MAX_FILES:  # listing so many entries would itself be slow
        raise Unreadable(f"{name} holds more than the limit of {MAX_FILES:,} files.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = dict(checked_entries(name, archive, budget))
            # A sized read, so that an entry which lies about its size cannot fill the memory.
            return {path: archive.open(e).read(e.file_size + 1) for path, e in entries.items()}
    except ZIP_FAULTS:
        raise _BrokenZip(
            f"{name} is not a whole zip: it is empty, cut short or damaged. Make it again."
        ) from None


def checked_entries(
    name: str, archive: zipfile.ZipFile, budget: Budget
) -> Iterator[tuple[str, zipfile.ZipInfo]]:
    for entry in archive.infolist():
        path = entry.filename.replace("\\", "/")
        if _ESCAPING_PATH.search(path):
            raise Unreadable(f"{name} holds {path[:200]}, a path that leads outside the zip.")
        if path.endswith("/") or _is_junk(path):
            continue
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise Unreadable(f"{name} holds a link, {path[:200]}. Zip the file itself.")
        if entry.flag_bits & 1:
            raise _BrokenZip(f"{name} needs a password. Zip your work without one.")
        # Python inflates the other methods with no bound on memory.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _BrokenZip(f"{name} uses an unusual compression. Make an ordinary zip.")
        budget.spend(entry.file_size)
        yield PurePosixPath(path).as_posix(), entry
