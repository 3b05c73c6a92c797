"""What a student reads about a task, under their options."""

import inspect
import re
import textwrap
from dataclasses import dataclass
from typing import Any

import jinja2
import numpy as np

from fitgrade.autograder.authoring import suites
from fitgrade.autograder.authoring.question import Question
from fitgrade.autograder.authoring.signature import Choice, Matrix, Options, bind
from fitgrade.autograder.authoring.task import AnyTask
from fitgrade.autograder.runtime.compare import parts, standard
from fitgrade.autograder.runtime.display import call_as_code, show

_DISPLAY_MATH = re.compile(r"\s*\$\$.*?\$\$", re.DOTALL)
_JINJA = jinja2.Environment(undefined=jinja2.StrictUndefined)


@dataclass(frozen=True)
class Statement:
    markdown: str  # `$$` blocks typeset what the words beside them already say
    example: str = ""  # code, followed by its result in a comment

    def text(self, width: int = 84) -> str:
        """For a docstring or a terminal."""
        blocks = re.split(r"\n\s*\n|\n(?=- )", _DISPLAY_MATH.sub("", self.markdown).strip())
        text = ""
        for block in blocks:
            item = block.startswith("- ")
            words = " ".join(block.split())
            filled = textwrap.fill(
                words, width, subsequent_indent="  " * item, break_on_hyphens=False
            )
            text += ("\n" if item else "\n\n") + filled
        example = "\n\nExample:\n" + textwrap.indent(self.example, "    ") if self.example else ""
        return text.lstrip() + example


def statement(task: AnyTask | Question, options: Options) -> Statement:
    template = _JINJA.from_string(inspect.getdoc(task.function) or "")
    if isinstance(task, Question):
        return Statement(
            f"{template.render()}\n\nYour data is in `{task.name}.csv`. Set `{task.name}` to "
            f"{task.form}, written out as a plain value: it is read without running your code. "
            "The public check looks only at its form, and the mark is shown after the deadline."
        )
    choices = {name: Choice.of(option, options[name]) for name, option in task.options.items()}
    words = template.render(choices)
    if task.example is None:
        return Statement(f"{words}\n\n{_accuracy(task, exact=False)}".rstrip())
    arguments = [
        np.array(value, float) if annotation == Matrix else value
        for annotation, value in zip(
            task.parameters.values(), suites.with_supplied(task, task.example, 0), strict=True
        )
    ]
    result = standard(suites.call(bind(task.function, options), arguments))
    exact = all(part.dtype.kind != "f" for part in parts(result))
    return Statement(
        f"{words}\n\n{_accuracy(task, exact)}".rstrip(), _worked(task, arguments, result)
    )


def _accuracy(task: AnyTask, exact: bool) -> str:
    if task.custom_judge:
        return ""  # the statement itself says how it is judged
    if exact:
        return "The result must be exact."
    accuracy = f"{task.accuracy:.0e}".replace("e-0", "e-")
    return f"Accuracy: {accuracy} of the largest entry of each result, so do not round."


def _worked(task: AnyTask, arguments: list[Any], result: Any) -> str:
    label = "# might return " if task.sampling else "# returns "
    shown = show(result, digits=4).replace("\n", "\n#" + " " * (len(label) - 1))
    return f"{call_as_code(task.name, list(task.parameters), arguments)}\n{label}{shown}"
