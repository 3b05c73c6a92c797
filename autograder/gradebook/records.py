"""What the gradebook tells its callers."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from fitgrade.autograder.assignment.policy import Lateness
from fitgrade.autograder.grading.record import Result
from fitgrade.autograder.grading.submission import Origin
from fitgrade.autograder.runtime.variant import Stamp, digest


@dataclass(frozen=True)
class Arrival:
    """A submission as it came, apart from its files and its time."""

    students: tuple[str, ...]
    file: str
    name: str
    late: bool  # the LMS's flag
    origin: Origin
    refusal: str = ""  # why its files could not be read, and so are not stored


@dataclass(frozen=True)
class Settlement:
    """What the instructor decided about an attempt. It outlives every regrade."""

    variant: Literal["submitter", "stamp"] | None = None
    given_to: dict[str, str] = field(default_factory=dict)  # by the ID that it arrived under
    submitted: datetime | None = None
    discarded: bool = False


@dataclass(frozen=True)
class Attempt:
    id: int
    students: tuple[str, ...]  # whose it is now: the submitter, then the rest of the group
    submitted: datetime | None  # with a zone; None if neither the LMS nor the instructor gave it
    received: datetime
    content: str  # a digest of its files
    arrival: Arrival
    settlement: Settlement
    result: Result | None  # a review that was settled is `graded` here
    stale: bool  # it has no result, or something that the result depends on has changed
    stamp: Stamp | None
    shared_stamp: bool  # pass this to `Grader.grade`
    replaced: Result | None  # the result before a regrade that the instructor has not seen yet

    @property
    def current(self) -> bool:
        """Whether grading it again would be of no use."""
        return not (self.stale or self.result is None or self.result.fault or self.result.stalled)


@dataclass(frozen=True)
class Override:
    task: str  # "" for the final score
    score: float
    max_score: float  # at the time
    reason: str  # the student reads it
    made: datetime


@dataclass(frozen=True)
class WrittenMark:
    question: str
    answer: str  # "" if none was found, which scores 0 unless it is marked
    score: float | None  # None until it is marked
    max_score: float
    comment: str = ""


def answer_id(answer: str) -> str:
    """A mark belongs to the words that were marked, so a changed answer is marked again."""
    return "id-" + digest(answer.split())[:10]


Status = Literal[
    "graded",  # the only status with a score
    "missing",  # nothing was handed in
    "pending",  # an attempt that may count awaits grading
    "review",  # the instructor must settle it
    "unreadable",  # no attempt could be read
    "late",  # every attempt came after the close
    "undated",  # an attempt is late, and the grade depends on by how much
    "unmarked",  # a written answer awaits its mark
]


@dataclass(frozen=True)
class Standing:
    """One student's final grade, or the reason why there is none."""

    student: str
    shown: str  # `student` with the case and leading zeros of the roster or the download
    name: str
    status: Status
    # None unless `graded`. It includes data questions: before `Policy.is_closed`, a student,
    # and so an LMS, may learn only `open_score`.
    score: float | None
    open_score: float | None
    max_score: float  # with the written questions
    attempts: list[Attempt]  # oldest first
    counted: Attempt | None  # the attempt that counts, or the one that `status` is about
    lateness: Lateness  # of the counted attempt
    written: list[WrittenMark]
    overrides: list[Override]  # those that apply
    notes: list[str]  # for the instructor, besides `Result.notes`

    @property
    def result(self) -> Result | None:
        return self.counted.result if self.counted and not self.counted.stale else None
