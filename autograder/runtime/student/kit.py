"""An unzipped kit: what `fitgrade build` froze into the support folder. Needs no NumPy."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..process import Limits
from ..source import KIT_SUPPORT
from ..variant import Plan, Stamp, Variant, digest

FORMAT = 1
MANIFEST = "manifest.json"
PIECES = "pieces.json"
STARTED = "started.json"


class KitError(Exception):
    """Something that the student can put right. The message says how."""


@dataclass(frozen=True)
class Manifest:
    title: str
    stem: str  # of the student's .py and .ipynb
    plan: dict[str, Any]
    rules: dict[str, Any]
    limits: dict[str, Any]
    points: dict[str, float]  # of each task that is not dropped
    options: dict[str, list[str]]  # the names of each function's options
    helpers: dict[str, list[str]]  # the tasks that each function may build on
    forms: dict[str, dict[str, Any]]  # of each data question
    written: list[str]
    roster: dict[str, str] | None  # the code of each ID -> its student's variant code


@dataclass(frozen=True)
class Started:
    """Whom the folder was set up for."""

    student: str
    code: str
    files: dict[str, str]  # the fingerprint of each file, as it was issued


def suite_file(task: str, options: dict[str, Any]) -> str:
    return f"cases/{task}-{digest(options)[:8]}.bin"


def dataset_file(task: str, number: int) -> str:
    return f"data/{task}-{number}.csv"


def stored(content: dict[str, Any]) -> bytes:
    return json.dumps({"format": FORMAT, **content}).encode()


class Kit:
    def __init__(self, folder: Path, support: Path | None = None) -> None:
        self.folder, self.support = folder, support or folder / KIT_SUPPORT
        self.manifest = Manifest(**self.load(MANIFEST))
        self.plan = Plan(**self.manifest.plan)
        self.limits = Limits(**self.manifest.limits)

    def read(self, name: str) -> bytes:
        try:
            return (self.support / name).read_bytes()
        except OSError:
            raise self.damaged(name) from None

    def load(self, name: str) -> dict[str, Any]:
        try:
            content = dict(json.loads(self.read(name)))
        except (ValueError, TypeError):
            raise self.damaged(name) from None
        if content.pop("format", None) != FORMAT:
            raise self.damaged(name)
        return content

    def damaged(self, name: str) -> KitError:
        return KitError(
            f"{self.support / name} is missing, damaged or from another kit. Delete the folder "
            f"{KIT_SUPPORT} and unzip the kit here again: that does not touch your work."
        )

    def started(self) -> Started | None:
        return Started(**self.load(STARTED)) if (self.support / STARTED).exists() else None

    def knows(self, student: str) -> bool:
        return self.manifest.roster is None or self.plan.code(student) in self.manifest.roster

    def stamp_of(self, student: str) -> Stamp:
        code = self.plan.code(student)
        return Stamp(student, (self.manifest.roster or {}).get(code, code))

    def issued(self, stamp: Stamp) -> bool:
        """Whether this kit could have written the stamp."""
        return stamp.code in (self.stamp_of(stamp.student).code, self.plan.code(stamp.student))

    def variant(self, code: str) -> Variant:
        variant = self.plan.variant(code)
        tasks = [task for task in variant.tasks if task in self.manifest.points]
        datasets = {task: n for task, n in variant.datasets.items() if task in tasks}
        return Variant(code, variant.options, tasks, datasets)
