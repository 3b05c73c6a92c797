"""Pick out the files of a hand-in that may hold the answers.

This runs in the grader, so it only matches text. Python is parsed in the worker.
"""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any, Literal, TypedDict

from .variant import read_stamp

MAX_CANDIDATES = 6
MAX_CHARACTERS = 1_000_000  # of code and Markdown in one file, and of the modules that it imports
MAX_BRACKETS = 2_000_000  # in a notebook's JSON, where each costs far more memory than its byte
KIT_SUPPORT = "_fitgrade"

_KIT_FILE = re.compile(r"(^|/)(tests/|(check|conftest|test_[^/]*)\.py$)")
_CODE_NAME = re.compile(r"\.(pyw?|ipynb)([ _-]*\(?\d+\)?)?(\.txt|\.json)*$", re.I)
_TEXT_SUFFIXES = ("", ".txt", ".json")
_COPY_MARK = re.compile(r"( ?\(\d+\)|-\d+)$")  # added by a browser or an LMS
_DEFINITION = re.compile(r"^[^\S\n]*(?:def[^\S\n]+(\w+)|(\w+)[^\S\n]*(?::[^=\n]*)?=(?!=))", re.M)
_FROM_IMPORT = re.compile(r"^[ \t]*from +([\w.]+) +import *(\([^()]*\)|.*)", re.M)
_IMPORT_LINE = re.compile(r"^.*(?:import|%run).*", re.M)
_DOCSTRING_OR_COMMENT = re.compile(r'#.*|"""[\s\S]*?"""')
_FUNCTION = re.compile(r"^[ \t]*def +(\w+)(.*(?:\n(?:[ \t)].*)?)*)", re.M)
_RETURN = re.compile(r"\breturn\b *(?!None|\.\.\.)\S")
_FILLED_IN = re.compile(r"^(\w+) *= *(?!None|\.\.\.)\S", re.M)


class Unreadable(Exception):
    """A hand-in that cannot be read. The message gives the cause, in words for a student."""


class Cell(TypedDict):
    """A notebook cell, or the whole of a `.py` file, whose kind is "script"."""

    kind: Literal["code", "markdown", "script"]
    text: str


@dataclass(frozen=True)
class Source:
    """One file that may hold the answers, as plain data that survives a trip through JSON."""

    name: str
    cells: list[Cell]
    modules: dict[str, str] = field(default_factory=dict)  # import name -> text

    def text(self) -> str:
        return "\n".join(cell["text"] for cell in self.cells)


def read_sources(files: Mapping[str, bytes], tasks: Collection[str]) -> list[Source]:
    """Return the files that define some of the tasks, likeliest first, or else one code file."""
    sources, damage = _read_all(files)
    own = [s for s in sources if not _KIT_FILE.search(s.name) or read_stamp(s.text())]
    defined = {source.name: _defined(source, tasks) for source in sources}
    # A student may call their only file test_1.py. The kit's own files define no task.
    found = [s for s in own if defined[s.name]] or [s for s in sources if defined[s.name]]
    rivals = {source.name: source for source in found + own}
    is_alone = len(rivals) == 1 and not damage
    work = {name: is_alone or len(_worked(source, tasks)) for name, source in rivals.items()}
    if damage and not any(work[source.name] for source in found):
        raise Unreadable(damage[0])  # the work is in the damaged file, not in the stub beside it
    found = found or [source for source in own if _CODE_NAME.search(source.name)]
    if not found:
        raise Unreadable(_no_code(files))

    found.sort(key=lambda s: (-work[s.name], -len(defined[s.name]), s.name))
    if not defined[found[0].name]:
        del found[1:]
    scripts = _scripts(own)
    distinct: list[Source] = []
    for source in found[: 4 * MAX_CANDIDATES]:
        source = replace(source, modules=_modules(source, scripts))
        if not any((source.cells, source.modules) == (s.cells, s.modules) for s in distinct):
            distinct.append(source)
    return _without_parts(distinct, defined)[:MAX_CANDIDATES]


def _read_all(files: Mapping[str, bytes]) -> tuple[list[Source], list[str]]:
    """Return each file that could be code, and what is wrong with those that should be."""
    sources, damage = [], []
    for name, data in sorted(files.items()):
        path = PurePosixPath(name)
        is_code = _CODE_NAME.search(name)
        if KIT_SUPPORT in path.parts:
            continue
        if path.suffix.lower() == ".zip":
            damage.append(f"{name} could not be opened. Hand in the .py or .ipynb file itself.")
        elif is_code or path.suffix.lower() in _TEXT_SUFFIXES:
            try:
                sources.append(Source(name, _cells(name, data)))
            except Unreadable as error:
                if is_code and data and not _KIT_FILE.search(name):
                    damage.append(str(error))
    return sources, damage


def _cells(name: str, data: bytes) -> list[Cell]:
    text = data.decode(json.detect_encoding(data), "replace")
    start = text.lstrip("\0 \t\r\n")[:200]
    if not start:
        raise Unreadable(f"{name} is empty.")
    if start.startswith(("%PDF", "{\\rtf", "PK\3\4", "<")):
        raise Unreadable(
            f"{name} is a document or a web page, not code. Hand in the .py or .ipynb file itself."
        )
    is_script = not start.startswith("{")  # by content, since files get renamed
    cells = [Cell(kind="script", text=_clean(text))] if is_script else _notebook_cells(name, text)
    if sum(len(cell["text"]) + 1 for cell in cells) > MAX_CHARACTERS:
        raise Unreadable(f"{name} holds more than {MAX_CHARACTERS:,} characters of code.")
    return cells


def _notebook_cells(name: str, text: str) -> list[Cell]:
    if text.count("{") + text.count("[") > MAX_BRACKETS:
        raise Unreadable(f"{name} holds too much stored output. Clear it and save again.")
    try:
        notebook = json.loads(text, strict=False)
        sheets = notebook.get("worksheets") or [notebook]  # formats 2 and 3 have worksheets
        return [_notebook_cell(cell) for sheet in sheets for cell in sheet["cells"]]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unreadable(
            f"{name} is not a whole notebook: it was cut short or damaged. "
            "Save or download it again, and check that it opens."
        ) from None


def _notebook_cell(cell: dict[str, Any]) -> Cell:
    lines = cell.get("source") or cell.get("input") or ""
    if not isinstance(lines, str):  # format 2 and some generators leave out the line ends
        lines = ("" if any("\n" in line for line in lines) else "\n").join(lines)
    if cell.get("cell_type", "code") == "code":
        return Cell(kind="code", text=_clean(lines))
    return Cell(kind="markdown", text=_clean(re.sub(r"base64,[\w+/=]+", "", lines)))


def _clean(text: str) -> str:
    """Use one kind of line end, and drop half emoji, which JSON can hold but UTF-8 cannot."""
    return re.sub(r"\r\r*\n?", "\n", text).encode(errors="replace").decode()


def _code(source: Source) -> list[str]:
    return [cell["text"] for cell in source.cells if cell["kind"] != "markdown"]


def _worked(source: Source, tasks: Collection[str]) -> set[str]:
    """Return the tasks that seem to be more than stubs."""
    code = "\n".join(_DOCSTRING_OR_COMMENT.sub("", text) for text in _code(source))
    functions = {name for name, body in _FUNCTION.findall(code) if _RETURN.search(body)}
    return functions.union(_FILLED_IN.findall(code)).intersection(tasks)


def _defined(source: Source, tasks: Collection[str]) -> set[str]:
    """Return the tasks that a file seems to define or import."""
    code = "\n".join(_code(source))
    names = {function or variable for function, variable in _DEFINITION.findall(code)}
    for _, imported in _FROM_IMPORT.findall(code):
        names.update(re.findall(r"\w+", imported))
    return names.intersection(tasks)


def _scripts(sources: Iterable[Source]) -> dict[str, list[Source]]:
    """Group the `.py` files by the last part of the name that imports them."""
    scripts: dict[str, list[Source]] = {}
    for source in sources:
        if source.cells and source.cells[0]["kind"] == "script" and _CODE_NAME.search(source.name):
            scripts.setdefault(_import_path(source)[-1], []).append(source)
    return scripts


def _import_path(source: Source) -> tuple[str, ...]:
    *folders, file = _CODE_NAME.sub("", source.name).split("/")
    if file == "__init__" and folders:
        return tuple(folders)
    return (*folders, _COPY_MARK.sub("", file))


def _modules(source: Source, scripts: Mapping[str, list[Source]]) -> dict[str, str]:
    """Return the files that `source` may import, directly or not, by their dotted names."""
    home = tuple(source.name.split("/")[:-1])
    modules: dict[str, str] = {}
    unseen = dict(scripts)
    texts = [source.text()]
    for text in texts:
        for word in re.findall(r"\w+", "\n".join(_IMPORT_LINE.findall(text))):
            for script in sorted(unseen.pop(word, []), key=lambda s: _distance(home, s)):
                path = _import_path(script)
                dotted = ".".join(path[len(home) :] if path[: len(home)] == home else path)
                if script.name != source.name and dotted not in modules:
                    modules[dotted] = script.text()
                    texts.append(script.text())
    if sum(map(len, modules.values())) > MAX_CHARACTERS:
        raise Unreadable(f"{source.name} imports more than {MAX_CHARACTERS:,} characters of code.")
    return modules


def _distance(home: tuple[str, ...], script: Source) -> tuple[bool, int]:
    return _import_path(script)[:-1] != home, len(script.name)


def _without_parts(sources: list[Source], defined: Mapping[str, set[str]]) -> list[Source]:
    """Drop a module whose answers another file imports: it is a part, not a second copy."""
    parts = set()
    for whole in sources:
        taken: dict[str, set[str]] = {}
        for module, imported in _FROM_IMPORT.findall(whole.text()):
            taken.setdefault(module, set()).update(re.findall(r"\w+|\*", imported))
        redefined = {function for function, _ in _DEFINITION.findall(whole.text())}
        for module in taken.keys() & whole.modules.keys():
            for part in sources:
                answers = defined[part.name]
                is_taken = "*" in taken[module] or answers <= taken[module]
                if is_taken and not answers & redefined and whole.modules[module] == part.text():
                    parts.add(part.name)
    return [source for source in sources if source.name not in parts] or sources


def _no_code(files: Mapping[str, bytes]) -> str:
    if not files:
        return "The hand-in is empty."
    for name, data in files.items():
        if not data and (_CODE_NAME.search(name) or len(files) == 1):
            return f"{name} is empty."
    listed = ", ".join(sorted(files)[:3]) + (" and more" if len(files) > 3 else "")
    return f"The hand-in holds no code of yours, only {listed}. Hand in your .py or .ipynb file."
