"""Reads assignment.toml."""

import re
import sys
import typing
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from fitgrade.autograder.assignment.policy import Policy, with_zones
from fitgrade.autograder.errors import UserError, unknown
from fitgrade.autograder.runtime.process import Limits

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FORMAT = 1
SETTINGS_FILE = "assignment.toml"
MAX_BYTES = 10**6  # room for some 20,000 extensions

_IMPORT_NAMES = {"scikit-learn": "sklearn", "scikit_learn": "sklearn"}

Points = Annotated[float, Meta(ge=0, le=10_000)]
Detail = Literal["full", "hints", "scores"]


class Pool(Struct, frozen=True):
    tasks: list[str]
    pick: Annotated[int, Meta(ge=1)]
    points: Points  # for each task that is picked


class Written(Struct, frozen=True):
    """A question that the instructor marks."""

    name: Annotated[str, Meta(pattern=r"^[A-Za-z_]\w*$")]
    prompt: str
    points: Points


class LimitSettings(Struct, frozen=True):
    call_seconds: Annotated[float, Meta(gt=0, le=3_600)] = 5.0
    task_seconds: Annotated[float, Meta(gt=0, le=3_600)] = 30.0
    memory_mb: Annotated[int, Meta(ge=32, le=2**20)] = 512


class Feedback(Struct, frozen=True):
    before_deadline: Detail = "full"
    after_deadline: Detail = "full"


class Settings(Struct, frozen=True):
    format: int
    salt: str
    title: str = ""
    tasks: list[str] = []
    pools: list[Pool] = []
    written: list[Written] = []
    dropped: list[str] = []
    points: dict[str, Points] = {}
    options: dict[str, str | int | list[str | int]] = {}
    roster: str | None = None
    allow: list[str] = []
    forbid: list[str] = []
    limits: LimitSettings = field(default_factory=LimitSettings)
    feedback: Feedback = field(default_factory=Feedback)
    policy: Policy = field(default_factory=Policy)

    @property
    def worker_limits(self) -> Limits:
        return Limits(self.limits.call_seconds, self.limits.task_seconds, self.limits.memory_mb)

    @property
    def packages(self) -> list[str]:
        """Those that answers may use, by the names under which they are imported."""
        allow = [_IMPORT_NAMES.get(name.lower(), name) for name in self.allow]
        return list(dict.fromkeys(["numpy", *allow]))


def read_settings(path: Path) -> Settings:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"the settings may be {MAX_BYTES // 10**6} MB at most")
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if isinstance(version := data.get("format"), int) and version > FORMAT:
            raise ValueError(f"format {version} needs a newer release of fitgrade")
        _check_names(data, Settings, "")
        data["policy"] = with_zones(data.get("policy", {}))
        return msgspec.convert(data, Settings)
    except FileNotFoundError:
        raise UserError(
            f"{path}: no such file. `fitgrade new {path.parent}` creates an assignment."
        ) from None
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        cause = re.sub(r" - at `\$\.(.*)`", r" for `\1`", str(error))
        raise UserError(f"{path}: {cause}") from None


def _check_names(value: Any, kind: Any, place: str) -> None:
    """Refuse an unknown key or choice, naming the nearest valid one."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is Literal and value not in arguments:
        raise ValueError(f"{place}: {unknown('value', value, arguments)}")
    if origin is list and isinstance(value, list):
        for item in value:
            _check_names(item, arguments[0], place)
    if isinstance(kind, type) and issubclass(kind, Struct) and isinstance(value, dict):
        fields = typing.get_type_hints(kind)
        for key, item in value.items():
            if key not in fields:
                raise ValueError(misplaced(key, place) or _unknown_key(key, fields, place))
            _check_names(item, fields[key], f"{place}.{key}".lstrip("."))


def misplaced(key: str, table: str) -> str:
    """In TOML a line added at the end of the file falls into the last table."""
    if table and key in Settings.__struct_fields__:
        return f"'{key}' is inside [{table}]. Move it above the first [table] of the file."
    return ""


def _unknown_key(key: str, fields: dict[str, Any], place: str) -> str:
    return (f"[{place}]: " if place else "") + unknown("key", key, fields)
