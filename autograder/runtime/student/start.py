"""Writes one student's files, by joining the pieces that their variant selects."""

from __future__ import annotations

import hashlib
import html
import json
import textwrap
from dataclasses import asdict, dataclass, field
from typing import Any

from ..source import Unreadable, read_sources
from ..variant import Stamp, Variant, canonical, read_stamp
from .kit import PIECES, STARTED, Kit, KitError, Started, dataset_file, stored

HANDOUT = "handout.html"
# What a piece holds in place of the stamp, and of the student's ID as a Python literal.
STAMP, STUDENT = "\ue000stamp\ue000", "\ue000student\ue000"


@dataclass(frozen=True)
class Piece:
    """A part of the issued files, for the students who have these tasks and options."""

    needs: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    script: str = ""
    cells: list[tuple[str, str]] = field(default_factory=list)  # "code" or "markdown", and text
    handout: str = ""
    files: dict[str, str] = field(default_factory=dict)

    def suits(self, variant: Variant) -> bool:
        return set(self.needs) <= set(variant.tasks) and all(
            variant.options[name] == value for name, value in self.options.items()
        )


class NotOnRoster(KitError):
    """The ID is mistyped, or its owner joined late."""


def start(kit: Kit, typed_id: str, *, late: bool = False) -> str:
    """Write what is missing or untouched, keep all that was edited, and say what was done."""
    student, written = canonical(typed_id), " ".join(typed_id.split())
    if not 0 < len(written) <= 200 or not written.isprintable():
        raise KitError("An ID is 1 to 200 printable characters.")
    before = kit.started()
    if not (late or kit.knows(student) or (before and before.student == student)):
        raise NotOnRoster(
            f"'{written}' is not on the class list. Check the spelling, or try your login, "
            "student number or email address."
        )
    stamp = kit.stamp_of(student)
    files = _files(kit, Stamp(written, stamp.code))
    issued = {name: fingerprint(name, data) for name, data in files.items()}
    earlier = before.files if before else {}
    present = {
        name: fingerprint(name, (kit.folder / name).read_bytes())
        for name in earlier | issued
        if (kit.folder / name).exists()
    }
    edited = [n for n, found in present.items() if found not in (issued.get(n), earlier.get(n))]
    for name in edited:
        _require_own(kit, name, stamp, before)

    for name in present.keys() - files.keys() - set(edited):
        (kit.folder / name).unlink()
    for name, data in files.items():
        if name not in edited and present.get(name) != issued[name]:
            (kit.folder / name).parent.mkdir(exist_ok=True)
            (kit.folder / name).write_bytes(data)
    (kit.support / STARTED).write_bytes(stored(asdict(Started(student, stamp.code, issued))))
    return _summary(kit, written, list(files), edited)


def fingerprint(name: str, data: bytes) -> str:
    """Equal for files with the same text. Running a notebook and saving it is no edit."""
    if name.endswith((".py", ".ipynb")):
        try:
            texts = [cell["text"].strip() for cell in read_sources({name: data}, ())[0].cells]
            data = "\n".join(filter(None, texts)).encode()
        except Unreadable:
            pass
    return hashlib.sha256(data).hexdigest()


def _require_own(kit: Kit, name: str, stamp: Stamp, before: Started | None) -> None:
    owner = read_stamp((kit.folder / name).read_text("utf-8", "replace")) or before or stamp
    if owner.code != stamp.code:
        raise KitError(
            f"{kit.folder / name} holds work that was started as '{owner.student}', whose tasks "
            f"may differ from those of '{stamp.student}'. Nothing was changed. Move that file out "
            "of this folder and start again. Then copy the answers over, and check them anew."
        )


def _files(kit: Kit, stamp: Stamp) -> dict[str, bytes]:
    variant = kit.variant(stamp.code)
    pieces = [Piece(**piece) for piece in kit.load(PIECES)["pieces"]]
    pieces = [piece for piece in pieces if piece.suits(variant)]

    def as_code(text: str) -> str:
        return text.replace(STUDENT, repr(stamp.student)).replace(STAMP, str(stamp))

    cells = [(kind, as_code(text)) for piece in pieces for kind, text in piece.cells]
    texts = {
        f"{kit.manifest.stem}.py": as_code("\n\n".join(p.script for p in pieces if p.script)),
        f"{kit.manifest.stem}.ipynb": _notebook(cells),
        HANDOUT: "".join(p.handout for p in pieces).replace(STAMP, html.escape(str(stamp))),
        **{name: text for piece in pieces for name, text in piece.files.items()},
    }
    data = {f"{task}.csv": kit.read(dataset_file(task, n)) for task, n in variant.datasets.items()}
    return {name: text.encode() for name, text in texts.items()} | data


def _notebook(cells: list[tuple[str, str]]) -> str:
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {
        "cells": [
            {"cell_type": kind, "id": f"cell-{number}", "metadata": {}}
            | ({"execution_count": None, "outputs": []} if kind == "code" else {})
            | {"source": text.splitlines(keepends=True)}
            for number, (kind, text) in enumerate(cells, 1)
        ],
        "metadata": {"kernelspec": kernel, "language_info": {"name": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _summary(kit: Kit, student: str, names: list[str], edited: list[str]) -> str:
    stem = kit.manifest.stem
    uses = {
        HANDOUT: "read this first, in a browser",
        f"{stem}.py": "write your answers here,",
        f"{stem}.ipynb": "or here, in Jupyter or Colab",
    } | {name: "your data" for name in names if name.endswith(".csv")}
    uses |= dict.fromkeys(edited, "kept as it is, with your changes")
    width = max(map(len, uses))
    listing = "\n".join(f"{name:{width}}  {use}" for name, use in uses.items())
    return (
        f"{kit.manifest.title} is ready for {student}, in {kit.folder}\n\n"
        f"{textwrap.indent(listing, '  ')}\n\nTo check your answers: python check.py"
    )
