"""Written questions: where a student's prose goes in a stub, and how it is read back."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .source import Source

MAX_ANSWER = 20_000
PLACEHOLDER = "Write your answer here."


def answer_block(name: str) -> list[str]:
    """The lines to fill in: comments in a script, Markdown in a notebook."""
    return [f"[answer: {name}]", PLACEHOLDER, "[end of answer]"]


def read_written(source: Source, names: Sequence[str]) -> dict[str, str]:
    """The answers that were filled in. One that lost its closing line ends with its cell."""
    answers = {}
    for name in names:
        block = re.compile(
            rf"^(# *)?\\?\[answer: {name}\\?\](.*?)(?:\\?\[end of answer\\?\]|^def |\[answer: |\Z)",
            re.DOTALL | re.MULTILINE | re.IGNORECASE,
        )
        for cell in source.cells:
            for comment, text in block.findall(cell["text"]):
                text = re.sub(r"(?m)^# ?", "", text) if comment else text
                if text := text.replace(PLACEHOLDER, "").strip():
                    answers[name] = text[:MAX_ANSWER]
    return answers
