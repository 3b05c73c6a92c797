"""Say where an answer that was not found is likely to be."""

import ast
import difflib
import re
from collections.abc import Collection

from ..source import Source
from .effects import Function
from .script import Kind, Script


def whereabouts(source: Source, script: Script, task: str, tasks: Collection[str]) -> str | None:
    """Return a sentence about the likely answer, or None if there is no trace of one."""
    is_function = task in script.project.tasks
    pattern = re.compile(rf"\bdef +{task} *\(" if is_function else rf"\b{task} *= *[-\d\[(n'\"]")
    for number, cell in enumerate(source.cells, 1):
        if cell["kind"] == "markdown" and _holds_work(pattern, cell["text"], is_function):
            return (
                f"It seems to be in cell {number}, which is a Markdown (text) cell. "
                "Make that a code cell."
            )
    return _misplaced(script, task, pattern) or _misspelt(script, task, tasks)


def _holds_work(pattern: re.Pattern[str], text: str, is_function: bool) -> bool:
    """A statement may quote the signature, but an answer also returns something."""
    found = pattern.search(text)
    if not found or not is_function:
        return bool(found)
    return bool(re.search(r"^[ \t>]*return +(?!None)|: +return ", text[found.end() :], re.M))


def _misplaced(script: Script, task: str, pattern: re.Pattern[str]) -> str | None:
    for statement in script.statements:
        outer = statement.node
        if isinstance(outer, Function | ast.ClassDef) and outer.name != task:
            for node in ast.walk(outer) if task in statement.block.text else ():
                if isinstance(node, Function) and node.name == task:
                    return (
                        f"It is inside {outer.name} ({statement.block.place(node.lineno)}). "
                        "Move it out, so that its `def` starts at the left margin."
                    )
    if task not in script.project.tasks:
        return None
    for block in script.blocks:
        for number, line in enumerate(block.text.split("\n") if task in block.text else (), 1):
            if pattern.search(line) and line.lstrip().startswith("#"):
                return f"It is commented out ({block.place(number)}). Remove the # signs."
        for node in block.nodes:
            text = getattr(getattr(node, "value", None), "value", None)
            if isinstance(text, str) and _holds_work(pattern, text, True):
                return f"It is inside quotes ({block.place(node.lineno)}). Remove them."
    return None


def _misspelt(script: Script, task: str, tasks: Collection[str]) -> str | None:
    wanted = Kind.FUNCTION if task in script.project.tasks else Kind.VALUE
    names = {
        _plain(name): name
        for name, binders in script.binders.items()
        if name not in tasks and script.kind(binders[-1], name) is wanted
    }
    close = difflib.get_close_matches(_plain(task), names, n=1, cutoff=0.65)
    close += (plain for plain, name in names.items() if f"_{task}_" in f"_{name.lower()}_")
    for plain in close[:1]:
        # Not if it is more like another task's name.
        rival = difflib.get_close_matches(plain, map(_plain, tasks), n=1, cutoff=0.65)
        if rival in ([], [_plain(task)]):
            place = script.binders[names[plain]][-1].place
            return f"If {names[plain]} ({place}) is your answer, rename it to {task}."
    return None


def _plain(name: str) -> str:
    return name.lower().replace("_", "")[:60]
