"""Shows values to students, as code that they can paste."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from .recorders import AS_CODE
from .wire import Opaque, Supplied

MAX_SHOWN = 1_500


def call_as_code(task: str, parameters: Sequence[str], arguments: Sequence[Any]) -> str:
    """Statements that set up the arguments exactly, and make the call."""
    lines = [
        f"{name} = {_argument(value, len(name) + 3)}"
        for name, value in zip(parameters, arguments, strict=True)
    ]
    return "\n".join([*lines, f"{task}({', '.join(parameters)})"])


def show(value: Any, digits: int = 7) -> str:
    """A result, to so many significant digits."""
    if isinstance(value, Opaque):
        return f"<{value.description}>"
    if isinstance(value, np.ndarray) and value.ndim:
        formatter: Any = {"float_kind": lambda number: show(float(number), digits)}
        return np.array2string(value, separator=", ", formatter=formatter, threshold=60)
    if isinstance(value, (list, tuple)):
        items = [show(item, digits) for item in value[:60]] + ["..."] * (len(value) > 60)
        if any("\n" in item for item in items):
            inner = ",\n".join(items).replace("\n", "\n ")
        else:
            inner = ", ".join(items)
        return (f"[{inner}]" if isinstance(value, list) else f"({inner})")[:MAX_SHOWN]
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.item()
    return repr(float(f"{value:.{digits}g}") + 0.0 if isinstance(value, float) else value)


def _argument(value: Any, indent: int) -> str:
    if isinstance(value, Supplied):
        return AS_CODE.get(value.kind, f"np.random.default_rng({value.seed})")
    if isinstance(value, np.ndarray):
        if value.shape[1:] == (1,) and len(column := str(value.tolist())) + indent < 88:
            return f"np.array({column})"  # not a line for each number
        formatter: Any = {"float_kind": lambda number: repr(float(number))}
        prefix = " " * (indent + len("np.array("))
        entries = np.array2string(
            value, 88, separator=", ", prefix=prefix, formatter=formatter, threshold=sys.maxsize
        )
        return f"np.array({entries})"
    if isinstance(value, (list, tuple)):
        items = [_argument(item, indent + 1) for item in value]
        nested = any(isinstance(item, (np.ndarray, tuple)) for item in value)
        inner = (",\n" + " " * (indent + 1) if nested else ", ").join(items)
        return f"[{inner}]" if isinstance(value, list) else f"({inner}{',' * (len(items) == 1)})"
    return repr(value.item() if isinstance(value, np.generic) else value)
