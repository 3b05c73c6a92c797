"""The one folder that a worker may change: measuring it and wiping it."""

import os
from contextlib import suppress
from pathlib import Path

from .forks import in_child

MAX_FILE_BYTES = 16 << 20
MAX_BYTES = 64 << 20
MAX_ENTRIES = 1000


class Scratch:
    """Only children of the warm parent look inside.

    A hand-in can spell hidden inputs in file names, and later workers inherit the parent's memory.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        path.mkdir(parents=True)

    def is_overfull(self, worker: int) -> bool:
        return self._was_used() and bool(in_child(lambda _: self._excess(worker))())

    def wipe(self) -> None:
        if self._was_used():
            in_child(lambda _: _empty(self.path))()
            os.utime(self.path, (0, 0))

    def _was_used(self) -> bool:
        return self.path.stat().st_mtime != 0  # workers cannot set times

    def _excess(self, worker: int) -> bytes:
        size, entries, pending = _mapped_after_deletion(worker) * MAX_FILE_BYTES, 0, [self.path]
        try:
            while pending and size <= MAX_BYTES:
                with suppress(FileNotFoundError, NotADirectoryError):  # changed just now
                    for entry in os.scandir(pending.pop()):
                        entries += 1
                        if entries > MAX_ENTRIES:
                            return b"entries"
                        with suppress(FileNotFoundError):
                            if entry.is_dir():
                                pending.append(Path(entry))
                            else:
                                size += entry.stat().st_size
        except OSError:
            return b"a folder that is closed, or too deep, to measure"
        return b"bytes" if size > MAX_BYTES else b""


def _mapped_after_deletion(worker: int) -> int:
    """Count files that take up room, though they have no name and no descriptor."""
    try:
        maps = Path(f"/proc/{worker}/maps").read_bytes().splitlines()
    except OSError:
        return 0
    return len({m.split()[4] for m in maps if m.endswith(b"(deleted)") and b"/scratch/" in m})


def remove(folder: Path) -> None:
    """Delete a sandbox's folder, if it is still there."""
    with suppress(OSError):
        _empty(folder)
        folder.rmdir()


def _empty(top: Path) -> None:
    """Delete all that is in a folder. Subfolders are first moved up, so any depth will do."""
    pending = [top]
    while pending:
        folder = pending.pop()
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                Path(entry).chmod(0o700)
                pending.append(Path(entry).rename(top / os.urandom(16).hex()))
            else:
                os.unlink(entry)  # noqa: PTH108 (a jail has thousands)
        if folder != top:
            folder.rmdir()
