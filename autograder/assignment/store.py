"""The JSON files that fitgrade keeps in an assignment's folder."""

import os
import tempfile
from pathlib import Path
from typing import TypeVar

import msgspec

from fitgrade.autograder.errors import UserError

FORMAT = 1


class Stored(msgspec.Struct, kw_only=True):
    format: int = FORMAT


T = TypeVar("T", bound=Stored)


def read_stored(path: Path, kind: type[T]) -> T | None:
    try:
        data = path.read_bytes()
        if msgspec.json.decode(data, type=Stored).format > FORMAT:
            raise UserError(f"{path}: its format needs a newer release of fitgrade.")
        return msgspec.json.decode(data, type=kind)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError as error:
        raise UserError(f"{path} is damaged ({error}). Restore it from a copy.") from None


def write_stored(path: Path, content: Stored) -> None:
    write_atomically(path, msgspec.json.encode(content) + b"\n")


def write_atomically(path: Path, data: bytes) -> None:
    """Readers see the old file or the new one, whenever this process is killed."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".new-", delete=False) as file:
        file.write(data)
    os.replace(file.name, path)  # noqa: PTH105
