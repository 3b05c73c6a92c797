"""Put an error from a student's code into plain words."""

import re
import traceback
from collections.abc import Mapping

from .imports import NotAllowed
from .parsing import Block

MAX_MESSAGE = 300
MAX_FRAMES = 6

_SHAPES = "Print the .shape of each array on that line."
_REMOVED = {
    **{name: name for name in ("float", "int", "bool", "object", "complex", "str")},
    **dict.fromkeys(("Inf", "Infinity", "infty", "PINF"), "np.inf"),
    **dict.fromkeys(("NaN", "NAN"), "np.nan"),
    "NINF": "-np.inf",
    "float_": "np.float64",
    "product": "np.prod",
    "cumproduct": "np.cumprod",
    "alltrue": "np.all",
    "sometrue": "np.any",
    "round_": "np.round",
    "mat": "np.asmatrix",
    "asfarray": "np.asarray(a, dtype=float)",
    "asscalar": "a.item()",
    "row_stack": "np.vstack",
    "in1d": "np.isin",
    "trapz": "np.trapezoid",
    "math": "the math module",
}
# Each pattern is searched for in "ErrorType: message", and the first match gives the advice.
_ADVICE = [
    (
        r"non-broadcastable output|broadcast input array from shape \(\d+, ?1\)",
        "This usually comes from mixing a flat (n,) array with an (n, 1) column, which NumPy "
        "stretches to (n, n). Flatten the column with .ravel().",
    ),
    (
        r"broadcast (input array|to indexing)|value array of shape",
        f"The value does not have the shape of the place that it is assigned to. {_SHAPES}",
    ),
    (
        r"broadcast",
        "Arithmetic works entry by entry, so the shapes must match, compared from the right. "
        "Look for a wrong axis, a missing intercept column, or * where you meant @.",
    ),
    (
        r"matmul: |not aligned|solve1?: .*mismatch|Incompatible dimensions",
        "In A @ B, A needs as many columns as B has rows, and solving needs as many rows on each "
        "side. Look for a missing .T or a missing intercept column.",
    ),
    (
        r"all the input array|all input arrays must",
        "Arrays that are joined must match in every other direction. np.column_stack joins flat "
        "arrays and matrices as columns.",
    ),
    (
        r"array element with a sequence|(size|length)[- ]1 arrays|only 0-dimensional|ndim > 0",
        "An array stands where one number is needed, even if it has only one element. Take the "
        "number out with .item(), or keep vectors flat, (n,) and not (n, 1).",
    ),
    (
        r"Singular matrix|not positive definite",
        "The matrix has no inverse, usually because a column repeats (an intercept added twice, "
        "a constant column) or because X @ X.T stands where X.T @ X was meant.",
    ),
    (r"must be square|must be at least two-dim", f"This needs a square matrix. {_SHAPES}"),
    (
        r"AxisError|too many indices|tuple index out of range",
        "The array has fewer dimensions than this line expects: a flat (n,) array has only axis 0.",
    ),
    (
        r"boolean index did not match",
        "A True/False mask must be as long as the axis that it selects from.",
    ),
    (
        r"out of bounds|index out of range",
        "Indices start at 0, so the last of n items is n - 1. Check the range of the loop, and "
        "whether rows and columns are swapped.",
    ),
    (
        r"list indices must be .* not (tuple|list)|only integer scalar arrays|'list' object has no",
        "This is a plain list, not an array. Convert it with np.asarray first.",
    ),
    (
        r"only integers, slices|indices must be|interpreted as an integer",
        "Indices and sizes must be whole numbers. Divide with // rather than /, and give arrays "
        "of indices dtype=int.",
    ),
    (
        r"truth value of an",
        "`if`, `and`, `or` and `max` need one True or False, but got a whole array. Use .any(), "
        ".all(), & and |, np.maximum or np.where.",
    ),
    (
        r"Cannot cast ufunc",
        "An array of integers cannot hold fractions. Create it with dtype=float.",
    ),
    (r"Cannot interpret .* as a data type", "A shape needs its own brackets: np.zeros((n, p))."),
    (r"cannot reshape", f"Reshaping cannot change the number of entries. {_SHAPES}"),
    (
        r"NoneType",
        "A value here is None. That usually comes from a function with no `return`, or from a "
        "method such as .sort() or .shuffle(), which works in place and returns nothing.",
    ),
    (
        r"ellipsis",
        "A `...` placeholder is still in the code. Replace it with your own expression.",
    ),
    (
        r"positional argument|unexpected keyword|multiple values for|keyword-only argument",
        "The call does not match the function's parameters. Keep the `def` line of the stub as it "
        "was given, and check your own calls.",
    ),
    (r"values to unpack", "The number of names left of = differs from the number of values."),
    (
        r"object is not callable",
        "Round brackets call a function, but this is not one. Index with [ ], multiply with *, "
        "write .shape and .T without brackets, and give no variable a function's name.",
    ),
    (r"bitwise_xor|for \^", "Powers are written with **, not ^."),
    (r"'Generator' object has no", "A Generator has .integers, .choice, .permutation and .normal."),
    (r"^RecursionError", "A function keeps calling itself, and never reaches a case that stops."),
    (r"^MemoryError|Unable to allocate", f"An array grew far too large. {_SHAPES}"),
    (r"^ZeroDivisionError", "A divisor is zero. Think of the smallest input that is allowed."),
    (r"^UnboundLocalError", "The variable is read before this function has given it a value."),
    (r"^EOFError", "An answer takes its data from its parameters, never from input()."),
    (
        r"^(FileNotFound|Permission)Error",
        "Your files are not there when the work is graded. Use the function's parameters.",
    ),
    (r"^AssertionError", "One of your own `assert` lines does not hold for this input."),
    (r"^KeyError", "The dictionary has no such key."),
]


def describe(error: BaseException) -> str:
    """Return the error as Python names it, and what it usually means."""
    if isinstance(error, NotAllowed):
        return _text(error)
    if isinstance(error, SystemExit):
        return "Your code calls exit(), which ends the whole program. Use `return` instead."
    headline = headline_of(error)
    removed = re.search(r"'numpy' has no attribute '(\w+)'|`np\.(\w+)` was removed", headline)
    if removed and (name := removed[1] or removed[2]) in _REMOVED:
        return f"AttributeError: np.{name} was removed from NumPy. Use {_REMOVED[name]} instead."
    if re.search(r"broadcast|matmul|not aligned", headline) and _is_stretched(error):
        return f"{headline} {_ADVICE[0][1]}"
    advice = next((text for pattern, text in _ADVICE if re.search(pattern, headline)), "")
    return f"{headline} {advice}".strip()


def headline_of(error: BaseException) -> str:
    text = re.sub(r", with gufunc signature \S+| \([^()]+\.py\)$", "", _text(error))
    name = type(error).__name__.lstrip("_")[:60]
    return f"{name}: {text}".rstrip(":. ") + "."


def _text(error: BaseException) -> str:
    try:
        return str(error).strip().partition("\n")[0][:MAX_MESSAGE]
    except Exception:  # a student's own exception class, with a broken __str__
        return ""


def _is_stretched(error: BaseException) -> bool:
    """Say whether the failing function holds the (n,) and (n, 1) that make an (n, n)."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    values = [v for frame in frames[-1:] for v in frame.f_locals.values()]
    shapes = {value.shape for value in values if type(value).__name__ == "ndarray"}
    return any(
        {(n, 1), (n, n)} <= shapes for n, *rest in filter(None, shapes) if not rest and n > 1
    )


def describe_syntax(error: SyntaxError, blocks: Mapping[str, Block]) -> str:
    block = blocks.get(error.filename or "")
    if block is None:
        return headline_of(error)
    cause = re.sub(r"(?<=line )\d+", lambda n: str(block.skipped + int(n[0])), error.msg or "")
    line = min(error.lineno or 1, block.text.rstrip().count("\n") + 1)
    return f"Syntax error in {block.place(line)}: {cause[:MAX_MESSAGE]}: `{block.line(line)}`"


def trace(error: BaseException, blocks: Mapping[str, Block]) -> str:
    """Return the traceback, cut to the student's own lines."""
    frames = [
        (blocks[frame.f_code.co_filename], line or 1, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename in blocks
    ]
    lines = []
    for block, line, function in list(dict.fromkeys(frames))[-MAX_FRAMES:]:
        inside = "" if function.startswith("<") else f", in {function[:60]}"
        lines += [f"{block.place(line)}{inside}", f"    {block.line(line)}"]
    return "\n".join(lines)
