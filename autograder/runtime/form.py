"""The form of a data question's answer: all that a public check may reveal."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .compare import Malformed


@dataclass(frozen=True)
class Form:
    choices: list[Any]
    many: bool = False  # a list of choices, in any order

    def __str__(self) -> str:
        choices = ", ".join(map(repr, self.choices))
        return f"a list of some of {choices}" if self.many else f"one of {choices}"

    def read(self, literal: Any) -> frozenset[str]:
        """The choices that a literal makes. Raises Malformed if it has another form."""
        if isinstance(literal, np.ndarray):
            literal = literal.tolist()
        items = literal if isinstance(literal, (list, tuple)) else [literal]
        chosen = frozenset(map(_spelling, items))
        if chosen <= set(map(_spelling, self.choices)) and (self.many or len(items) == 1):
            return chosen
        raise Malformed(f"The answer must be {self}.")


def _spelling(choice: object) -> str:
    return f"{choice:g}" if isinstance(choice, float) else str(choice).strip().casefold()
