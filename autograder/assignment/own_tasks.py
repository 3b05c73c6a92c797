"""Loads an instructor's own tasks from tasks.py and tasks/ in an assignment's folder."""

import importlib.util
import sys
import traceback
from pathlib import Path

from fitgrade.autograder.authoring import Question, Task
from fitgrade.autograder.authoring.task import AnyTask
from fitgrade.autograder.errors import UserError, unknown
from fitgrade.autograder.runtime.variant import digest


def task_files(folder: Path) -> list[Path]:
    """Only these places, so that a hand-in saved into the folder is never run as a task."""
    return [*folder.glob("tasks.py"), *sorted(folder.glob("tasks/*.py"))]


def unknown_task(name: str, known: list[str], folder: Path) -> str:
    message = unknown("task", name, known)
    for path in sorted(set(folder.glob("*.py")) - set(task_files(folder))):
        if f"def {name}(".encode() in path.read_bytes():
            return (
                f"{message} To use the one in {path.name}, move that file into {folder / 'tasks'}."
            )
    return message


def load_own_tasks(folder: Path) -> dict[str, AnyTask | Question]:
    tasks: dict[str, AnyTask | Question] = {}
    for path in task_files(folder):
        name = f"fitgrade_tasks_{digest(str(path))[:12]}"
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
            for item in vars(module).values():
                if isinstance(item, (Task, Question)) and item.function.__module__ == name:
                    if tasks.setdefault(item.name, item) is not item:
                        raise ValueError(f"the task '{item.name}' is defined twice")
                    if isinstance(item, Task):
                        item.check_complete()
        except UserError:
            raise
        except Exception as error:
            raise UserError(describe_error(error, path)) from None
    return tasks


def describe_error(error: BaseException, path: Path) -> str:
    """An exception, at the last line of that file which it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    return f"{path}{f', line {lines[-1]}' if lines else ''}: {type(error).__name__}: {error}"
