"""The error that users can act on."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Wrong usage or a bad file. The command prints the message and exits 2."""


def unknown(kind: str, name: object, valid: Iterable[object]) -> str:
    """Say that a name is not valid, and which valid one is nearest."""
    names = {str(each).lower(): str(each) for each in valid}
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1, cutoff=0)
    advice = f" Did you mean '{names[nearest[0]]}'?" if nearest else ""
    return f"unknown {kind} '{name}'.{advice}"
