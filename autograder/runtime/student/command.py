"""`python check.py`."""

from __future__ import annotations

import argparse
import importlib.util
import io
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from ..process import WORKER_ENVIRONMENT, PlainProcess
from .kit import Kit, KitError
from .start import NotOnRoster, start
from .work import code_files

POLL_SECONDS = 0.3


def main(folder: Path) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # not every console has every character
            stream.reconfigure(errors="replace")
    run = _start if sys.argv[1:2] == ["start"] else _check
    try:
        return run(Kit(folder))
    except (KitError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _start(kit: Kit) -> int:
    parser = argparse.ArgumentParser(
        "python check.py start", description="Write your own files. Your work is never overwritten."
    )
    parser.add_argument("id", metavar="ID", nargs="+", help="your login, student number or email")
    parser.add_argument("--late", action="store_true", help="you are not on the class list yet")
    arguments = parser.parse_args(sys.argv[2:])
    student = " ".join(arguments.id)
    try:
        print(start(kit, student, late=arguments.late))
    except NotOnRoster as error:
        if not sys.stdin.isatty() or not _confirmed(f"{error}\nDid you join the class late?"):
            raise KitError(f"{error}\nIf you joined the class late, add --late.") from None
        print(start(kit, student, late=True))
    return 0


def _confirmed(question: str) -> bool:
    print(f"{question} [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _check(kit: Kit) -> int:
    parser = argparse.ArgumentParser(
        "python check.py",
        description="Run the public checks on your answers.",
        epilog="The first time, get your own files with: python check.py start ID",
    )
    parser.add_argument("tasks", metavar="TASK", nargs="*", help="default: all of them")
    manner = parser.add_mutually_exclusive_group()
    manner.add_argument("--json", action="store_true", help="print the results as JSON")
    manner.add_argument("--watch", action="store_true", help="check again whenever you save")
    arguments = parser.parse_args()
    if importlib.util.find_spec("numpy") is None:
        raise KitError(f'The checks need NumPy: "{sys.executable}" -m pip install numpy')
    os.environ.update(WORKER_ENVIRONMENT)
    if arguments.watch:
        _watch(kit, arguments.tasks)
    return _check_once(kit, arguments.tasks, as_json=arguments.json)


def _check_once(kit: Kit, tasks: Sequence[str], *, as_json: bool = False) -> int:
    early = [PlainProcess(kit.limits)]  # it imports NumPy while this process does
    try:
        from .checks import check_folder

        report = check_folder(
            kit, tasks, lambda: early.pop() if early else PlainProcess(kit.limits)
        )
    finally:
        for process in early:
            process.end()
    print(report.json() if as_json else report.text())
    return 0 if report.passed else 1


def _watch(kit: Kit, tasks: Sequence[str]) -> None:
    seen = None
    while True:
        try:
            if (now := [(path, path.stat().st_mtime_ns) for path in code_files(kit)]) != seen:
                seen = now
                print(f"\n{time.strftime('%H:%M:%S '):=<60}")
                _check_once(kit, tasks)
                print("Save a file to check again. Ctrl+C stops.", flush=True)
        except (KitError, OSError) as error:  # perhaps an editor is halfway through saving
            print(error, flush=True)
        time.sleep(POLL_SECONDS)
