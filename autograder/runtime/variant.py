"""Which options, tasks and datasets a student gets. The kit and the grader both decide it here."""

from __future__ import annotations

import hashlib
import json
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

_STAMP = re.compile(r"fitgrade stamp: issued to (.{1,200}?), variant ([0-9a-f]{12})\b")


def canonical(student_id: str) -> str:
    """One spelling for an ID. Leading zeros go, since spreadsheets drop them."""
    text = " ".join(unicodedata.normalize("NFKC", student_id).casefold().split())
    return (text.lstrip("0") or "0") if text.isascii() and text.isdigit() else text


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Variant:
    code: str
    options: dict[str, Any]
    tasks: list[str]
    datasets: dict[str, int]  # for each data question


@dataclass(frozen=True)
class Plan:
    """The public facts from which every variant follows."""

    salt: str
    tasks: list[str]  # all of them, in order, with those in pools
    options: dict[str, list[Any]]
    pools: list[tuple[int, list[str]]]  # (how many to pick, from which tasks)
    datasets: dict[str, int]  # how many each data question has

    def code(self, student_id: str) -> str:
        return digest(self.salt, canonical(student_id))[:12]

    def variant(self, code: str) -> Variant:
        # Each choice is ranked by itself, so no option or pool depends on another.
        options = {
            name: min(values, key=lambda value: digest(code, name, value))
            for name, values in self.options.items()
        }
        left_out = {
            task
            for pick, pool in self.pools
            for task in sorted(pool, key=lambda task: digest(code, task))[pick:]
        }
        tasks = [task for task in self.tasks if task not in left_out]
        datasets = {
            task: int(digest(code, task, "dataset"), 16) % count
            for task, count in self.datasets.items()
            if task in tasks
        }
        return Variant(code, options, tasks, datasets)


@dataclass(frozen=True)
class Stamp:
    """The visible line that says whose variant a file is."""

    student: str
    code: str

    def __str__(self) -> str:
        return f"fitgrade stamp: issued to {self.student}, variant {self.code}"


def read_stamp(text: str) -> Stamp | None:
    match = _STAMP.search(text)
    return Stamp(canonical(match[1]), match[2]) if match else None
