"""Reads submissions into memory, a few at a time, to be stored."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timezone

from fitgrade.autograder.gradebook.records import Arrival
from fitgrade.autograder.grading.submission import Submission
from fitgrade.autograder.runtime.source import Unreadable
from fitgrade.autograder.runtime.variant import digest

# One transaction's worth. Others wait while it is written.
_BATCH_BYTES = 32 * 2**20
_BATCH_SIZE = 500


@dataclass(frozen=True)
class Parcel:
    arrival: Arrival
    files: dict[str, bytes]
    content: str  # a digest of the files
    submitted: str | None  # one spelling for each time

    @staticmethod
    def read(submission: Submission) -> "Parcel":
        try:
            files, refusal = submission.read(), ""
        except Unreadable as error:
            files, refusal = {}, str(error)
        hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        s, time = submission, submission.submitted
        if time and time.tzinfo:
            time = time.astimezone(timezone.utc)
        arrival = Arrival(s.students, s.file, s.name, s.late, s.origin, refusal)
        return Parcel(arrival, files, digest(hashes, refusal), time.isoformat() if time else None)


def batches(submissions: Iterable[Submission]) -> Iterator[list[Parcel]]:
    batch: list[Parcel] = []
    size = 0
    for submission in submissions:
        batch.append(Parcel.read(submission))
        size += sum(map(len, batch[-1].files.values()))
        if size > _BATCH_BYTES or len(batch) == _BATCH_SIZE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
