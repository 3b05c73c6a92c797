"""What a Gradescope export runs for each hand-in."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from pathlib import Path

import msgspec
from msgspec import Struct, field

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.assignment.policy import Lateness, Policy
from fitgrade.autograder.assignment.portable import with_settings
from fitgrade.autograder.assignment.roster import Roster
from fitgrade.autograder.grading.record import Result
from fitgrade.autograder.lms import hosted
from fitgrade.autograder.lms.hosted import Json
from fitgrade.autograder.lms.people import Person, match
from fitgrade.autograder.runtime.present import printable, task_text
from fitgrade.autograder.runtime.result import TaskResult

CORES, MEMORY_MB, MOST_SECONDS = 0.5, 768, 40 * 60

# What the grader, the warm parent and Gradescope need beside a worker: with NumPy alone, or more.
_RESERVED_MB, _RESERVED_WITH_PACKAGES_MB = 384, 512
_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_LONG_AGO = datetime(1980, 1, 1, tzinfo=timezone.utc)
_CLOSED = "This hand-in came after the assignment closed, so it counts only with an extension."


class _Dates(Struct):
    due_date: datetime | None = None
    late_due_date: datetime | None = None


class _User(Struct):
    email: str | None = None
    name: str | None = None
    sid: str | int | None = None
    assignment: _Dates | None = None  # this student's own dates


class _Metadata(Struct):
    """submission_metadata.json. Under `otter run` it is empty."""

    created_at: datetime | None = None
    assignment: _Dates = field(default_factory=_Dates)
    users: list[_User] = []


def run(package: Path, root: Path) -> None:
    """Write results.json. Only staff see what is printed."""
    try:
        document = _grade(package, root)
    except Exception as error:  # a fault of the grader is never a student's zero
        print(cause := hosted.cause_of(error))
        document = ungraded(hosted.UNFINISHED, cause)
    hosted.write_results(root, document)


def ungraded(message: str, cause: str) -> Json:
    """A result with no score at all. The hidden entry also keeps a total from being shown."""
    tests = [
        {"name": "Not graded yet", "output": message, "visibility": "visible"},
        {"name": "For the instructor", "output": cause, "visibility": "hidden"},
    ]
    return _document(message, [{**test, "status": "failed"} for test in tests])


def _grade(package: Path, root: Path) -> Json:
    metadata_file, hand_in = root / "submission_metadata.json", root / "submission"
    metadata = msgspec.json.decode(metadata_file.read_bytes(), type=_Metadata)
    assignment = hosted.exported_assignment(package)
    if metadata.users:
        assignment = _fit_memory(assignment)
    students = _students(assignment, metadata.users) or [
        hosted.presumed_student(assignment, hand_in, _file_stem(hand_in))
    ]
    private = [root, root / "source", root / "results", metadata_file]
    result = hosted.grade_alone(assignment, students, hand_in, private)
    print(notes := hosted.staff_notes(result))
    if result.status == "review":
        return ungraded(result.message, notes)
    lateness = _lateness(assignment.settings.policy, students, metadata)
    if not lateness.accepted:
        print(_CLOSED)
        return ungraded(_CLOSED, notes)
    return _graded(assignment, result, lateness, metadata.assignment)


def _students(assignment: Assignment, users: list[_User]) -> list[str]:
    roster = assignment.roster or Roster([])
    people = [
        Person(
            "gradescope", user.name or "", ids=tuple(str(i) for i in (user.sid, user.email) if i)
        )
        for user in users
    ]
    listed = match(people, roster)
    others = [person.own_id(roster) for person in people if person not in listed]
    return [*(listed[person].id for person in people if person in listed), *others]


def _file_stem(hand_in: Path) -> str:
    return next((path.stem for kind in ("*.ipynb", "*.py") for path in hand_in.glob(kind)), "")


def _fit_memory(assignment: Assignment) -> Assignment:
    """Lower the worker's limit, so that it runs out of memory before the container does."""
    container_mb = MEMORY_MB
    for file in _MEMORY_LIMITS:
        with suppress(OSError, ValueError):  # no such limit here
            if (limit := int(Path(file).read_text())) < 2**40:
                container_mb = limit >> 20
    reserved = _RESERVED_WITH_PACKAGES_MB if assignment.rules.allow[1:] else _RESERVED_MB
    memory_mb = min(assignment.limits.memory_mb, max(container_mb - reserved, 128))
    limits = msgspec.structs.replace(assignment.settings.limits, memory_mb=memory_mb)
    return with_settings(assignment, limits=limits)


def _lateness(policy: Policy, students: list[str], metadata: _Metadata) -> Lateness:
    """From the time of handing in, since a regrade runs later. Gradescope's extensions count."""
    due, common = policy.deadline(students), metadata.assignment.due_date
    if due is None or metadata.created_at is None:
        return Lateness()
    own = [user.assignment.due_date for user in metadata.users if user.assignment]
    granted = [date for date in own if date and common and date > common]
    extended = policy.extended({students[0]: max([due, *granted])})
    return extended.lateness(metadata.created_at, students)


def _graded(assignment: Assignment, result: Result, lateness: Lateness, dates: _Dates) -> Json:
    shown = result.for_student(assignment, datetime.now(timezone.utc))
    # Gradescope may take hand-ins after our deadline, so it is left to reveal data questions.
    early = result.for_student(assignment, _LONG_AGO)
    later = _after_deadline(assignment.settings.policy, dates)
    lines, tests = [shown.message or f"Graded {shown.marks.file}."], []
    for true, now, before in zip(*(r.marks.tasks for r in (result, shown, early)), strict=True):
        if before.status == "recorded":
            lines.append(task_text(before))
            marked = replace(before, status=true.status, score=true.score, message="")
            tests.append(_test(marked, later))
        else:
            tests.append(_test(now, "visible"))
    is_open = all(test["visibility"] == "visible" for test in tests)
    if lateness.penalty:
        percent = round(100 * lateness.penalty, 2)
        lines.append(f"Handed in on day {lateness.days} after the deadline: {percent:g}% off.")
        lost = round(result.marks.score * lateness.penalty, 4)  # which gives away the total
        penalty = TaskResult("late penalty", "failed", -lost, 0.0)
        tests.append(_test(penalty, "visible" if is_open else later) | {"output": lines[-1]})
    document = _document("\n\n".join(lines), tests)
    if is_open:
        document["score"] = round(sum(test["score"] for test in tests), 4)
    return document


def _after_deadline(policy: Policy, dates: _Dates) -> str:
    """The visibility that waits for both Gradescope's deadline and the assignment's own."""
    last = dates.late_due_date or dates.due_date
    if policy.due and last and not policy.is_closed(last + timedelta(minutes=1)):
        return "after_published"
    return "after_due_date"


def _test(task: TaskResult, visibility: str) -> Json:
    return {
        "name": task.task,
        "score": task.score,
        "max_score": task.max_score,
        "status": "passed" if task.status == "passed" else "failed",
        "output": task_text(task),
        "visibility": visibility,
    }


def _document(output: str, tests: list[Json]) -> Json:
    formats = dict.fromkeys(["output_format", "test_output_format", "test_name_format"], "text")
    return {"output": printable(output), **formats, "stdout_visibility": "hidden", "tests": tests}
