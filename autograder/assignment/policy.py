"""The course's rules about time and attempts: the [policy] table of assignment.toml."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from fitgrade.autograder.assignment.roster import Roster
from fitgrade.autograder.errors import unknown
from fitgrade.autograder.runtime.variant import canonical

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Lateness:
    days: int = 0  # each day that has begun counts
    penalty: float = 0.0  # the share of the score that is lost, from 0 to 1
    accepted: bool = True  # if not, the hand-in came after the close and does not count


class Policy(Struct, frozen=True):
    """Every time in it has a zone. `students` is one student's ID, or those of a group, which
    has the longest extension of any member. They are `Student.id` where there is a roster.
    """

    due: datetime | None = None
    timezone: str | None = None
    grace_minutes: Annotated[float, Meta(ge=0, le=10_080)] = 0.0
    late_percent_per_day: Annotated[float, Meta(ge=0, le=100)] = 0.0
    last_accepted: datetime | None = None
    extensions: dict[str, datetime] = {}
    count: Literal["last", "best"] = "last"
    max_attempts: Annotated[int, Meta(ge=1)] | None = None

    def __post_init__(self) -> None:
        if self.due is None and (self.late_percent_per_day or self.last_accepted):
            raise ValueError("a late rule needs a `due` time")
        if self.due and self.last_accepted and self.last_accepted < self.due:
            raise ValueError("`last_accepted` is before `due`")
        if 0 < self.late_percent_per_day < 1:
            raise ValueError("`late_percent_per_day` is in percent: write 10 for a tenth")

    def deadline(self, students: Iterable[str] = ()) -> datetime | None:
        """When their work is due. An extension never brings that forward."""
        granted = [self.extensions[each] for each in students if each in self.extensions]
        return self.due and max([self.due, *granted]).astimezone(self._zone())

    def close(self, students: Iterable[str] = ()) -> datetime | None:
        """The last moment at which their hand-in counts: `last_accepted`, else the day on which
        the penalty takes everything, else the deadline itself.
        """
        if (deadline := self.deadline(students)) is None:
            return None
        percent = self.late_percent_per_day
        window = deadline + math.ceil(100 / percent) * _DAY if percent else deadline
        return max(self.last_accepted or window, deadline + timedelta(minutes=self.grace_minutes))

    def is_closed(self, now: datetime) -> bool:
        """Whether no one can still hand in, so that hidden marks may be shown."""
        close = self.close(self.extensions)
        return close is not None and self.zoned(now) > close

    def lateness(self, submitted: datetime, students: Iterable[str] = ()) -> Lateness:
        students = list(students)
        deadline, close = self.deadline(students), self.close(students)
        if deadline is None or close is None:
            return Lateness()
        # Within one zone Python subtracts clock times, so summer time makes no day longer.
        delay = self.zoned(submitted).astimezone(deadline.tzinfo) - deadline
        if delay <= timedelta(minutes=self.grace_minutes):
            return Lateness()
        days = math.ceil(delay / _DAY)
        penalty = min(1.0, days * self.late_percent_per_day / 100)
        return Lateness(days, penalty, accepted=self.zoned(submitted) <= close)

    def zoned(self, moment: datetime) -> datetime:
        """Some LMSs give a time with no zone. It is taken to be in the course's."""
        if moment.tzinfo:
            return moment
        return moment.replace(tzinfo=zone) if (zone := self._zone()) else moment.astimezone()

    def read_time(self, value: object) -> datetime:
        """A time as an instructor types it, in the course's zone unless it has its own."""
        return _read_time(value, self._zone())

    def extended(self, extensions: Mapping[str, datetime]) -> "Policy":
        return structs.replace(self, extensions={**self.extensions, **extensions})

    def for_roster(self, roster: Roster | None) -> "Policy":
        """With each extension under its student's own ID, whichever of their IDs was typed."""
        extensions: dict[str, datetime] = {}
        for typed, until in self.extensions.items():
            student = canonical(typed)
            if roster:
                if (row := roster.find(typed)) is None:
                    ids = (each for row in roster.students for each in row.ids)
                    raise ValueError(f"[policy.extensions]: {unknown('student', typed, ids)}")
                student = row.id
            extensions[student] = max(until, extensions.get(student, until))
        return structs.replace(self, extensions=extensions)

    def _zone(self) -> tzinfo | None:
        if self.timezone:
            return _named_zone(self.timezone)
        return self.due.tzinfo if self.due else None


def with_zones(table: Any) -> Any:
    """The [policy] table as TOML gives it, with each date or time made a time with a zone."""
    if not isinstance(table, dict):
        return table
    zone = _named_zone(str(table["timezone"])) if "timezone" in table else None

    def read(key: str, value: object) -> datetime:
        try:
            return _read_time(value, zone)
        except ValueError as error:
            raise ValueError(f"policy.{key}: {error}") from None

    table = dict(table)
    for key in ("due", "last_accepted"):
        if key in table:
            table[key] = read(key, table[key])
            zone = zone or table[key].tzinfo
    if isinstance(extensions := table.get("extensions"), dict):
        if extensions and "due" not in table:
            raise ValueError("policy.extensions: an extension needs a `due` time")
        table["extensions"] = {s: read(f"extensions.{s}", t) for s, t in _undotted(extensions)}
    return table


def _undotted(table: dict[str, Any]) -> Iterable[tuple[str, Any]]:
    """TOML reads the ID ada.king as the key king in a table ada."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{rest}", inner) for rest, inner in _undotted(value))
        else:
            yield key, value


def _read_time(value: object, zone: tzinfo | None) -> datetime:
    if isinstance(value, str):
        text = value.strip().upper().replace("Z", "+00:00")
        with suppress(ValueError):
            value = datetime.fromisoformat(text) if ":" in text else date.fromisoformat(text)
    if not isinstance(value, date) or not 2000 <= value.year < 3000:
        raise ValueError(
            f"write '{value}' as a date or time, like 2030-01-31 or 2030-01-31T17:00:00"
        )
    moment = value if isinstance(value, datetime) else datetime.combine(value, time.max)
    if moment.tzinfo is None and zone is None:
        raise ValueError(
            f'{value} has no time zone. Add a line such as policy.timezone = "America/New_York", '
            f"or an offset, as in {moment:%Y-%m-%dT%H:%M:%S}-05:00"
        )
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _named_zone(name: str) -> tzinfo:
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        names = zoneinfo.available_timezones()
        raise ValueError(f"policy.timezone: {unknown('time zone', name, names)}") from None
