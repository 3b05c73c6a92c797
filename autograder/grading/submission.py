"""One attempt by one student or group, before its files are read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

# Where a hand-in came from, ready for JSON. The keys, of which a plain file has the last at most:
#   lms       canvas, moodle, blackboard, brightspace or gradescope
#   entry     the original name in the download
#   feedback  the name under which the LMS takes a feedback page back, or ""
#   people    for each student that the download names, the IDs and name that it gives
#   written   the ID as a plain file spells it, where that is not the canonical way
Origin = dict[str, Any]


@dataclass(frozen=True)
class Submission:
    """Small and picklable: the bytes stay on disk until `read` is called."""

    # The submitter, then the other group members: `Student.id` where the roster knows them,
    # else the canonical ID that the download gives.
    students: tuple[str, ...]
    file: str  # the name to show
    # The files as handed in, by the student's own file names. May raise `Unreadable`.
    read: Callable[[], dict[str, bytes]]
    name: str = ""
    submitted: datetime | None = None  # naive where the LMS gives local time
    late: bool = False
    origin: Origin = field(default_factory=dict)
