"""Tells one build of fitgrade from another."""

import hashlib
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

from fitgrade import autograder, exercises
from fitgrade.autograder.runtime.variant import digest

_GRADING_PACKAGES = ("assignment", "authoring", "grading", "runtime", "sandbox")


@cache
def build() -> str:
    """A digest of the code that grades. A version number would miss an edit or a git install."""
    tasks = Path(exercises.__file__).parent
    folders = [Path(autograder.__file__).parent / name for name in _GRADING_PACKAGES]
    folders += [tasks, tasks.parent / "reference"]
    code = digest_files(path for folder in folders for path in sorted(folder.rglob("*.py")))
    return digest(code, sys.version_info[:2], np.__version__)


def digest_files(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in paths)).hexdigest()
