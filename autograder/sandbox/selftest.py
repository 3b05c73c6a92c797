"""Tries, in a confined worker, what no worker may do. Every try is harmless if it succeeds."""

import importlib
import os
import socket
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

_MAX_NAMED = 5


def failures(closed: Sequence[Path], canary: Path, allow: Sequence[str]) -> str:
    """Say what does not hold. `canary` is a file of the sandbox's own, outside the scratch."""
    forbidden: dict[str, Callable[[], object]] = {
        "change files outside its scratch folder": partial(canary.write_bytes, b""),
        "create files outside its scratch folder": canary.with_suffix(".new").touch,
        "change the permissions of files": partial(canary.chmod, 0o666),
        "open a socket": lambda: socket.socket(socket.AF_UNIX).close(),
        "start a process": _fork,
        "signal a process": partial(os.kill, os.getppid(), 0),
    }
    found = [f"it could read {path}" for path in closed if _succeeds(partial(_read, path))]
    found = found[:_MAX_NAMED]
    found += [f"it could {what}" for what, action in forbidden.items() if _succeeds(action)]
    found += [f"it could not {what}" for what, action in _needs(allow) if not _succeeds(action)]
    return "; ".join(found)


def _needs(allow: Sequence[str]) -> Iterator[tuple[str, Callable[[], object]]]:
    yield "write in its scratch folder", Path("probe").touch
    yield "remove a scratch file", Path("probe").unlink
    yield f"open {os.devnull}", partial(Path(os.devnull).write_bytes, b"")
    for name in "colorsys", "cmath":  # a source file and an extension, which nothing has loaded
        yield "import from the standard library", partial(importlib.import_module, name)
    for name in "numpy", *allow:
        module = sys.modules[name]
        for path in filter(
            None, [getattr(module, "__file__", ""), *getattr(module, "__path__", [])]
        ):
            yield f"import from {path}", partial(_read, Path(path))


def _read(path: Path) -> None:
    # Opening a folder takes the right to list it. Without O_NONBLOCK, a named pipe would hang.
    os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))


def _fork() -> None:
    if (pid := os.fork()) == 0:
        os._exit(0)
    os.waitpid(pid, 0)


def _succeeds(action: Callable[[], object]) -> bool:
    try:
        action()
    except (OSError, ImportError):
        return False
    return True
