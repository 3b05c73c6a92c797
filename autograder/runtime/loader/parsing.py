"""Parse a student's cell, so that a syntax error costs only the statement that has it."""

import ast
import re
from dataclasses import dataclass, field
from functools import cached_property

BY_NAME = {"eval", "exec", "globals", "modules"}  # ways to reach a global through a string

_COMPOUND = re.compile(r"@|(?:async|def|class|if|for|while|try|with)\b|match .*:")
_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
_DEFINITION = re.compile(r"@\w|(?:def|class|import) +\w|from +[\w.]+ +import\b")
_DEFINITION_LINE = re.compile(r"\n *(?:def|class) +\w")
_NEXT_CODE = re.compile(r"^([ \t]*)[^\s#]", re.M)
_UNINDENTED = re.compile(r"^(?!(?:else|elif|except|finally)\b)[A-Za-z_@]", re.M)
_TOKEN = re.compile(
    r"""\#.* | \\\n | [][(){}\n]
    | \"\"\"(?:[^\\]|\\[\s\S])*?(?:\"\"\"|\\?\Z) | '''(?:[^\\]|\\[\s\S])*?(?:'''|\\?\Z)
    | "(?:[^"\\\n]|\\[\s\S])*"? | '(?:[^'\\\n]|\\[\s\S])*'?""",
    re.X,
)
_MAGIC = re.compile(r"(?:\w+ *= *)?[%!](?:.*\\\n)*.*|\?.*|[\w.]+\?+ *$", re.M)
_TIMED = re.compile(r"%time +(?=\w)")
_RUN = re.compile(r"%run +(?:-\w +)*(?:\./)?(\w+)(?:\.py)? *$")
_PROMPT = re.compile(r"^(?:>>>|\.\.\.)(?: |$)", re.M)
_MARGIN = re.compile(r"^[ \t]+", re.M)
# What pasting from a web page or a PDF leaves behind.
_DEBRIS = {0xA0: " ", 0x202F: " ", 0x3000: " ", 0xFFFD: "_"} | dict.fromkeys(
    (0, 0x0C, 0x1A, 0x200B, 0xFEFF), ""
)


@dataclass(eq=False)
class Block:
    """Lines that were parsed together: a whole cell, or one statement of a damaged cell."""

    label: str  # "cell 3" or "hw1.py"
    text: str
    skipped: int = 0  # lines of the cell above this block
    nodes: list[ast.stmt] = field(default_factory=list)
    error: SyntaxError | None = None

    @property
    def filename(self) -> str:
        return f"<{self.label}+{self.skipped}>"

    @cached_property
    def may_use_names_as_text(self) -> bool:
        """A quick test, which spares compiling statements that are not needed."""
        return any(word in self.text for word in BY_NAME)

    def place(self, line: int) -> str:
        return f"{self.label}, line {self.skipped + line}"

    def line(self, line: int) -> str:
        return "".join(self.text.split("\n")[line - 1 : line]).strip()[:160]

    def tries_around(self, line: int) -> list[ast.Try]:
        """Return the `try` statements whose body holds the line, innermost first."""
        if "try" not in self.text:
            return []
        tops = (top for top in self.nodes if top.lineno <= line <= (top.end_lineno or line))
        tries = [node for top in tops for node in ast.walk(top) if isinstance(node, ast.Try)]
        return [t for t in tries[::-1] if t.lineno <= line <= (t.body[-1].end_lineno or line)]


def parse(label: str, text: str) -> list[Block]:
    """Return the cell as one block if it is plain Python, or else one block a statement."""
    whole = _parsed(label, text, 0)
    if not whole.error:
        return [whole]
    text = text.translate(_DEBRIS) + "\n"
    if text.lstrip().startswith(">>> "):
        text = _PROMPT.sub("", text)
    if "\n " in text:  # tabs among spaces mean what an editor shows
        text = _MARGIN.sub(lambda margin: margin[0].expandtabs(4), text)
    blocks = []
    done = line = 0
    spare = 4 * len(text) + 100_000  # what may be read twice, which keeps the time linear
    while found := _NEXT_CODE.search(text, done):
        start = found.start()
        line += text.count("\n", done, start)
        cut = _next_unindented(text, start)
        done, code = _statement(text, start, len(text) if spare > 0 else cut)
        block = _parsed(label, _dedent(code, found[1]), line)
        if block.error and cut < done:  # an open bracket or string swallowed what follows
            spare -= done - cut
            done, code = _statement(text, start, cut)
            block = _parsed(label, _dedent(code, found[1]), line)
        blocks.append(block)
        line += text.count("\n", start, done)
    return blocks


def _parsed(label: str, text: str, skipped: int) -> Block:
    block = Block(label, text, skipped)
    try:
        block.nodes = ast.parse(text, block.filename).body
    except SyntaxError as error:
        block.error = error
    except (ValueError, RecursionError, MemoryError):
        block.error = SyntaxError("Python cannot read this code", (block.filename, 1, 1, ""))
    return block


def _dedent(code: str, indent: str) -> str:
    return code.removeprefix(indent).replace("\n" + indent, "\n")


def _next_unindented(text: str, start: int) -> int:
    """Return where the next statement begins, going by the margin alone."""
    while (found := _UNINDENTED.search(text, start + 1)) and text[start] == "@":
        start = found.start()
    return found.start() if found else len(text)


def _statement(text: str, start: int, limit: int) -> tuple[int, str]:
    """Return the end of the statement at `start`, and its text without notebook magics."""
    pieces = []
    margin = body = None
    done, previous = start, ""
    compound = has_returned = False
    while found := _NEXT_CODE.search(text, done, limit):
        indent, first = len(found[1].expandtabs()), found.end(1)
        if margin is None:
            margin, compound = indent, bool(_COMPOUND.match(text, first))
        elif not compound:
            break
        elif indent <= margin:
            continues = previous == "@" or _CLAUSE.match(text, first) or _MAGIC.match(text, first)
            if not continues:
                break
        elif body is None:
            body = indent
        elif indent < body and (has_returned or _DEFINITION.match(text, first)):
            break  # what follows the function, indented by mistake
        has_returned = indent == body and text.startswith(("return ", "raise "), first)
        pieces.append(text[done:first])
        if magic := _MAGIC.match(text, first, limit):
            done = magic.end()
            pieces.append(_as_python(magic[0]) if indent > margin or not compound else "")
        else:
            done = _logical_line_end(text, first, limit)
            pieces.append(text[first:done])
        previous = text[first]
    return done, "".join(pieces)


def _logical_line_end(text: str, start: int, limit: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, start, limit):
        if token[0] in "([{":
            depth += 1
        elif token[0] in ")]}":
            depth -= 1
        elif token[0] == "\n" and (depth <= 0 or _DEFINITION_LINE.match(text, token.start())):
            return token.end()
    return limit


def _as_python(magic: str) -> str:
    if timed := _TIMED.match(magic):
        return magic[timed.end() :]
    if run := _RUN.match(magic):
        return f"from {run[1]} import *"
    if magic.startswith("%pylab"):
        return "from pylab import *"
    return "pass" + "\n" * magic.count("\n")
