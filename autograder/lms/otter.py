"""The plugin that an Otter export names. It has the export's own build grade the hand-in.

Otter imports this module while in the hand-in's folder, so it imports only what Otter has already.
"""

# Otter has no type annotations that mypy may use.
# mypy: disable-error-code="import-untyped, misc"

import html
import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import nbformat
from otter.plugins import AbstractOtterPlugin
from otter.test_files import GradingResults
from otter.test_files.abstract_test import TestCase, TestCaseResult
from otter.test_files.exception_test import ExceptionTestFile


class NotGraded(Exception):
    """The hand-in needs the instructor. Otter would record any error of its own as a zero."""


class Plugin(AbstractOtterPlugin):
    def before_grading(self, config: object) -> None:
        """Grade the hand-in, and then leave Otter nothing of it to run or unpickle."""
        chosen = Path(self.submission_path)
        folder = chosen.parent
        for name in "fitgrade", "tests", "__init__.py":  # Otter put these there
            _remove(folder / name)
        self._document = _grade(folder.parent)
        for path in list(folder.iterdir()):
            _remove(path)
        chosen.write_text(json.dumps(_empty_notebook()) if chosen.suffix == ".ipynb" else "")

    def after_grading(self, results: GradingResults) -> None:
        tests = self._document["tests"]
        results.results = {test["name"]: _test_file(test) for test in tests}
        results._catastrophic_error = None  # Otter's kernel had no part in the marks
        texts = [self._document["output"], *(t["output"] for t in tests if not _is_hidden(t))]
        text = "\n\n".join(filter(None, texts))
        results.set_output(f"<pre>{html.escape(text)}</pre>")  # Gradescope renders it as HTML


def _grade(root: Path) -> Any:
    """Otter lays out its folders as Gradescope does."""
    command = [sys.executable, "-m", "fitgrade", "gradescope", str(root)]
    done = subprocess.run(
        command, cwd=root / "source" / "files", capture_output=True, text=True, errors="replace"
    )
    notes = (done.stdout + done.stderr).strip()
    if done.returncode:
        raise NotGraded(notes)
    file = root / "results" / "results.json"
    document = json.loads(file.read_bytes())
    file.unlink()
    if not all("score" in test for test in document["tests"]):
        raise NotGraded(notes)
    print(notes)
    return document


def _test_file(test: dict[str, Any]) -> ExceptionTestFile:
    case = TestCase(test["name"], None, _is_hidden(test), test["max_score"], None, None)
    file = ExceptionTestFile(test["name"], test["name"], [case])
    file.test_case_results = [TestCaseResult(case, test["output"], test["status"] == "passed")]
    file.update_score(test["score"])
    return file


def _is_hidden(test: dict[str, Any]) -> bool:
    return bool(test["visibility"] != "visible")


def _empty_notebook() -> Any:
    return nbformat.v4.new_notebook()  # type: ignore[no-untyped-call]


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
