"""What a task's signature declares: its parameters and its options."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any, Literal, TypeAlias, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from fitgrade.autograder.errors import UserError

Matrix: TypeAlias = NDArray[Any]
Vector: TypeAlias = NDArray[Any]
Indices: TypeAlias = list[int]
Answer: TypeAlias = Callable[..., Any]  # the function that a property examines

# The grader supplies parameters of these three types itself.
Rng: TypeAlias = np.random.Generator
Fit: TypeAlias = Callable[[Matrix, Vector], Callable[[Matrix], Vector]]
Statistic: TypeAlias = Callable[[Vector], float]

Options: TypeAlias = Mapping[str, Any]  # one value for each option


class Option:
    """The values of a keyword-only parameter, each with the words that a statement uses for it.

    Write `Annotated[str, Option({"mean": "the mean", "median": "the median"})]`, or just
    `Literal["mean", "median"]` where the values speak for themselves.
    """

    def __init__(self, wording: Mapping[Any, str]) -> None:
        self.wording = dict(wording)

    @property
    def values(self) -> list[Any]:
        return list(self.wording)


class Choice(str):
    """An option in a statement: `{{ loss }}` is its wording and `loss.value` its value."""

    value: Any

    @classmethod
    def of(cls, option: Option, value: Any) -> "Choice":
        choice = cls(option.wording[value])
        choice.value = value
        return choice


def positional(function: Callable[..., Any]) -> dict[str, Any]:
    """The annotation of each parameter that a student's function takes."""
    parameters = inspect.signature(function, eval_str=True).parameters.values()
    return {p.name: p.annotation for p in parameters if p.kind is not p.KEYWORD_ONLY}


def supplied_kind(annotation: Any) -> str | None:
    kinds = ((Rng, "rng"), (Fit, "fit"), (Statistic, "statistic"))
    return next((kind for alias, kind in kinds if annotation == alias), None)


def declared_options(function: Callable[..., Any]) -> dict[str, Option]:
    parameters = inspect.signature(function, eval_str=True).parameters.values()
    return {p.name: _option(function, p) for p in parameters if p.kind is p.KEYWORD_ONLY}


def option_names(function: Callable[..., Any]) -> tuple[str, ...]:
    code = function.__code__
    return code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]


def bind(function: Callable[..., Any], options: Options) -> Callable[..., Any]:
    """Fill in those options that a function asks for."""
    return partial(function, **{name: options[name] for name in option_names(function)})


def _option(function: Callable[..., Any], parameter: inspect.Parameter) -> Option:
    origin, arguments = get_origin(parameter.annotation), get_args(parameter.annotation)
    if origin is Literal:
        return Option({value: str(value) for value in arguments})
    if origin is Annotated and isinstance(arguments[-1], Option):
        return arguments[-1]
    raise UserError(
        f"{function.__code__.co_filename}: '{parameter.name}' of {function.__name__} is "
        'keyword-only, so it is an option. Annotate its values, as in Literal["a", "b"].'
    )
