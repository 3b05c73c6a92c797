"""What `from check import check` gives: the public checks for notebooks, Otter and pytest."""

from __future__ import annotations

import dis
import importlib.util
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import CodeType
from typing import Any

from ..result import TaskResult
from ..source import Cell, Source
from .checks import check_folder, check_source
from .kit import Kit, KitError
from .report import Report
from .start import start
from .work import code_files, stamp_for, worked_copies

STYLE = "task.css"


class Checker:
    def __init__(self, folder: Path) -> None:
        self._kit = Kit(folder)

    def __call__(self, *tasks: Any) -> None:
        """Show the public checks of those tasks, or of all: `check("ridge")`, `check()`."""
        try:
            report = self.report([str(getattr(task, "__name__", task)) for task in tasks])
        except KitError as error:
            print(error)
            return
        if _shell():
            page = f"<style>{self._kit.read(STYLE).decode()}</style>{report.html()}"
            shown = {"text/html": page, "text/plain": report.text()}
            importlib.import_module("IPython.display").display(shown, raw=True)
        else:
            print(report.text())

    def ready(self, *tasks: str) -> bool:
        """Whether an experiment that plots with those tasks can run. If not, says why."""
        waiting = [task.task for task in self.report(tasks).tasks if task.status != "passed"]
        if waiting:
            print(f"Come back to this experiment when these pass: {', '.join(waiting)}.")
        elif importlib.util.find_spec("matplotlib") is None:
            print("This experiment draws with matplotlib. To get it, run: %pip install matplotlib")
            return False
        return not waiting

    def start(self, student: str) -> None:
        """Write the student's data again, where the kit is unzipped anew each day, as on Colab."""
        start(self._kit, student, late=True)

    def tasks(self) -> list[str]:
        """The tasks that the saved work has to answer."""
        return self._kit.variant(stamp_for(self._kit, worked_copies(self._kit)[0]).code).tasks

    def report(self, tasks: Sequence[str] = ()) -> Report:
        """In a notebook, check the cells that were run. Elsewhere, check the saved files."""
        if (shell := _shell()) is None:
            return check_folder(self._kit, tasks)
        # Numbered as in `In [3]`, so that a message's "cell 3" can be found.
        history = shell.history_manager.input_hist_raw[1:]
        modules = {
            _import_name(path.relative_to(self._kit.folder)): path.read_text("utf-8-sig", "replace")
            for path in code_files(self._kit)
            if path.suffix == ".py" and path.name != "check.py"
        }
        source = Source("this notebook", [Cell(kind="code", text=t) for t in history], modules)
        report = check_source(self._kit, source, tasks)
        return replace(report, tasks=[_as_live(task, shell.user_ns) for task in report.tasks])


def _shell() -> Any:
    ipython = sys.modules.get("IPython")
    return ipython and ipython.get_ipython()


def _import_name(path: Path) -> str:
    return ".".join(path.with_suffix("").parts).removesuffix(".__init__")


def _as_live(result: TaskResult, namespace: dict[str, Any]) -> TaskResult:
    """The loader prefers any answer to a stub, but in a kernel the stub may have run last."""
    code = getattr(namespace.get(result.task), "__code__", None)
    if result.status not in ("passed", "failed") or code is None or not _only_raises(code):
        return result
    message = f"A blank {result.task} ran after your answer, and replaced it. Run your cell again."
    return TaskResult(result.task, "missing", 0.0, result.max_score, message=message)


def _only_raises(code: CodeType) -> bool:
    returns = any(step.opname.startswith("RETURN") for step in dis.get_instructions(code))
    return "NotImplementedError" in code.co_names and not returns
