"""The one rendering of a task's feedback, as plain text and as HTML."""

from __future__ import annotations

import re
import textwrap
from html import escape

from .result import Example, Plot, TaskResult

WIDTH = 88
LABELS = {
    "passed": "passed",
    "failed": "not right yet",
    "missing": "no answer",
    "error": "error",
    "timeout": "too slow",
    "memory": "out of memory",
    "recorded": "recorded",
}

_GOT, _EXPECTED, _AXIS = "#d9480f", "#1c7ed6", "#868e96"
_SIDE_BY_SIDE = ("Your function returned", "Expected")


def task_text(result: TaskResult) -> str:
    """A heading line, and under it the message and the example."""
    heading = f"{result.task}: {LABELS[result.status]} ({_points(result)})"
    blocks = []
    if result.message:
        blocks.append("\n".join(map(_filled, result.message.split("\n"))))
    for label, text in _sections(result.example):
        blocks.append(f"{label}:\n{textwrap.indent(text, '    ')}")
    return printable("\n".join([heading, *(textwrap.indent(block, "  ") for block in blocks)]))


def task_html(result: TaskResult) -> str:
    """A fragment that reads well without a style sheet, too."""
    parts = [
        f'<section class="task {escape(result.status)}"><h3><code>{escape(result.task)}</code> '
        f'<span class="badge">{LABELS[result.status]}</span> '
        f'<span class="points">{_points(result)}</span></h3>'
    ]
    if result.message:
        parts.append(f'<p class="message">{prose_html(result.message)}</p>')
    if result.example and result.example.plot:
        parts.append(_figure(result.example.plot))
    for label, text in _sections(result.example):
        kind = "value" if label in _SIDE_BY_SIDE else "code"
        parts.append(f'<div class="{kind}"><h4>{label}</h4><pre>{escape(text)}</pre></div>')
    return "\n".join([*parts, "</section>"])


def prose_html(text: str) -> str:
    """Escaped text, with `names` set as code."""
    return re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text)).replace("\n", "<br>")


def printable(text: str) -> str:
    """Students' text with nothing that a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)


def _points(result: TaskResult) -> str:
    if result.status == "recorded":
        return f"worth {result.max_score:g}"
    return f"{result.score:g} of {result.max_score:g}"


def _filled(line: str) -> str:
    if line.startswith(" "):  # quoted code
        return line
    return textwrap.fill(line, WIDTH - 2, break_long_words=False, break_on_hyphens=False)


def _sections(example: Example | None) -> list[tuple[str, str]]:
    if example is None:
        return []
    sections = {
        "Where it went wrong": example.traceback,
        "Paste and run this to see it": example.code,
        "Your function returned": example.got,
        "Expected": example.expected,
        "Your function printed": example.printed,
    }
    return [(label, text.rstrip()) for label, text in sections.items() if text and text.strip()]


def _figure(plot: Plot) -> str:
    left, right, top, bottom = 62, 470, 12, 158
    low, high = min(*plot.got, *plot.expected), max(*plot.got, *plot.expected)
    last = len(plot.got) - 1

    def place(position: int, value: float) -> tuple[int, int]:
        height = (value / 2 - low / 2) / (high / 2 - low / 2 or 1)  # halves cannot overflow
        x = left + 8 + (right - left - 8) * position / max(last, 1)
        return round(x), round(bottom - 8 - (bottom - 8 - top) * height)

    def dots(values: list[float], colour: str, size: int) -> str:
        path = "".join("M{} {}h0".format(*place(*point)) for point in enumerate(values))
        return f'<path d="{path}" stroke="{colour}" stroke-width="{size}" stroke-linecap="round"/>'

    def label(x: int, y: int, text: str) -> str:
        return f'<text x="{x}" y="{y}" text-anchor="end" fill="{_AXIS}">{text}</text>'

    gaps = "".join(
        "M{} {}L{} {}".format(*place(i, got), *place(i, expected))
        for i, (got, expected) in enumerate(zip(plot.got, plot.expected, strict=True))
    )
    return (
        '<figure><svg viewBox="0 0 480 178" width="480" font-size="12" role="img" '
        f'aria-label="{escape(plot.caption)}">'
        f'<path d="M{left} {top - 6}V{bottom}H{right + 8}{gaps}" fill="none" stroke="{_AXIS}"/>'
        f"{dots(plot.expected, _EXPECTED, 10)}{dots(plot.got, _GOT, 6)}"
        f"{label(left - 5, top + 4, f'{high:.3g}')}{label(left - 5, bottom - 4, f'{low:.3g}')}"
        f"{label(left + 12, bottom + 15, '0')}{label(right + 5, bottom + 15, str(last))}"
        f'</svg><figcaption>{escape(plot.caption)} <span style="color:{_GOT}">●&nbsp;yours</span> '
        f'<span style="color:{_EXPECTED}">●&nbsp;expected</span></figcaption></figure>'
    )
