"""Renders the stub, notebook and handout as pieces, which `start` joins for each student."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.assignment.settings import Written
from fitgrade.autograder.authoring.statement import Statement, statement
from fitgrade.autograder.authoring.suites import combinations
from fitgrade.autograder.kit.markup import to_html
from fitgrade.autograder.runtime.student.start import STAMP, STUDENT, Piece
from fitgrade.autograder.runtime.written import answer_block
from fitgrade.templates import render

# Each template, the task that it needs, and those that it uses where every student has them.
EXPERIMENTS = [
    ("degrees", "ols", ["polynomial_features"]),
    ("errors", "ols", ["polynomial_features", "mse"]),
    ("path", "ridge", []),
    ("path", "lasso", []),
    ("bias_variance", "bias_variance", []),
    ("bagging", "bagging_predict", []),
]

_CELL_MARK = re.compile(r"^# %% (code|markdown)\n", re.MULTILINE)


def pieces(assignment: Assignment, stem: str) -> list[Piece]:
    names = [name for name in assignment.tasks if name not in assignment.settings.dropped]
    written = assignment.settings.written
    points = {name: assignment.points(name) for name in names} | {q.name: q.points for q in written}
    show = partial(
        render,
        title=" ".join(assignment.title.split()),
        stem=stem,
        archive=f"{assignment.name}.zip",
        stamp=STAMP,
        student=STUDENT,
        allow=assignment.rules.allow[1:],
        forbid=assignment.rules.forbid,
        docstring=_docstring,
    )
    opening = Piece(
        script=show("kit/opening.py.j2"),
        cells=_cells(show("kit/opening.cells.j2")),
        handout=show("kit/opening.html.j2"),
    )
    contents = [
        Piece(
            needs=[name] if name in names else [],
            handout=render("kit/entry.html.j2", name=name, points=_points(worth)),
        )
        for name, worth in points.items()
    ]
    return [
        opening,
        *contents,
        Piece(handout="</ol></nav>\n"),
        *(_task(assignment, name, o) for name in names for o in _choices(assignment, [name])),
        *map(_written, written),
        *_experiments(assignment, names),
        Piece(cells=_cells(show("kit/closing.cells.j2")), handout="</main>\n</body>\n</html>\n"),
    ]


def _choices(assignment: Assignment, tasks: Sequence[str]) -> Iterator[dict[str, Any]]:
    functions = [assignment.functions[name] for name in tasks if name in assignment.functions]
    return combinations({o: assignment.plan.options[o] for f in functions for o in f.options})


def _task(assignment: Assignment, name: str, options: dict[str, Any]) -> Piece:
    said = statement(assignment.tasks[name], options)
    is_function = name in assignment.functions
    show = partial(
        render,
        name=name,
        points=_points(assignment.points(name)),
        parameters=assignment.rules.tasks[name] if is_function else None,
        statement=said,
        docstring=_docstring,
    )
    summary = Statement(said.markdown.partition("\n\n")[0]).text()
    return Piece(
        needs=[name],
        options=options,
        script=show("kit/stub.py.j2", text=said.text()),
        cells=_cells(show("kit/task.cells.j2", text=summary)),
        handout=show("kit/task.html.j2", body=to_html(said.markdown), example=said.example),
        files={f"tests/{name}.py": show("kit/otter_test.py.j2", worth=assignment.points(name))},
    )


def _written(question: Written) -> Piece:
    name, points, block = question.name, _points(question.points), answer_block(question.name)
    prompt = [line for text in question.prompt.splitlines() for line in textwrap.wrap(text, 86)]
    lines = [f"{name}: a written question, {points}", *prompt, "", *block]
    return Piece(
        script="".join(f"# {line}".rstrip() + "\n" for line in lines),
        cells=[
            ("markdown", f"## `{name}` ({points})\n\n{question.prompt}"),
            ("markdown", "\n\n".join(block)),
        ],
        handout=render(
            "kit/task.html.j2",
            name=name,
            points=points,
            parameters=None,
            body=to_html(f"{question.prompt}\n\nAnswer in words, under `{block[0]}` in your file."),
            example="",
        ),
    )


def _experiments(assignment: Assignment, names: Sequence[str]) -> Iterator[Piece]:
    # An instructor's own task may take a built-in one's name, but not its meaning.
    built_in = {
        name
        for name in names
        if assignment.tasks[name].function.__module__.startswith("fitgrade.exercises.")
    }
    for template, task, extras in EXPERIMENTS:
        if task in built_in:
            needs = [task, *(e for e in extras if e in built_in and e in assignment.settings.tasks)]
            for options in _choices(assignment, needs):
                text = render(f"kit/experiments/{template}.cells.j2", needs=needs, **options)
                yield Piece(needs, options, cells=_cells(text))


def _cells(text: str) -> list[tuple[str, str]]:
    """Split a template at its `# %% code` and `# %% markdown` lines."""
    _, *parts = _CELL_MARK.split(text)
    return [(kind, body.strip()) for kind, body in zip(parts[::2], parts[1::2], strict=True)]


def _points(points: float) -> str:
    return f"{points:g} point{'s' * (points != 1)}"


def _docstring(text: str) -> str:
    text = text.replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return f'"""{text}\n"""' if "\n" in text or text.endswith('"') else f'"""{text}"""'
