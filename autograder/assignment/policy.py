"""The course's rules about time: the [policy] table of assignment.toml."""

from datetime import datetime

from msgspec import Struct


class Policy(Struct, frozen=True):
    due: datetime | None = None

    def is_closed(self, now: datetime) -> bool:
        """Whether the deadline has passed for everyone, so that hidden marks may be shown."""
        return self.due is not None and now > self.due
