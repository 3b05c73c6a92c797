"""Applies the course's policy and the instructor's decisions to one student's attempts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.assignment.policy import Lateness
from fitgrade.autograder.gradebook.records import (
    Attempt,
    Override,
    Standing,
    Status,
    WrittenMark,
    answer_id,
)
from fitgrade.autograder.grading.record import Result
from fitgrade.autograder.runtime.variant import canonical


@dataclass
class Decisions:
    """The instructor's, about one student."""

    overrides: dict[str, Override] = field(default_factory=dict)  # by task
    # The score and the comment, by question and `answer_id`.
    marks: dict[tuple[str, str], tuple[float | None, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Candidate:
    attempt: Attempt
    status: Status  # the student's, were this their only attempt
    lateness: Lateness  # if `undated`, the least that it can be

    @property
    def merit(self) -> float:
        """The most that it may be worth. Data questions play no part, or guesses would pay."""
        result = self.attempt.result
        if result is None or result.fault or self.attempt.stale:
            return float("inf")
        score = max(marks.open_score for marks in (result.marks, result.as_stamped) if marks)
        return round(score * (1 - self.lateness.penalty), 6)


def standing(
    assignment: Assignment,
    student: str,
    attempts: Sequence[Attempt],
    decisions: Decisions,
    revealed: datetime | None,
) -> Standing:
    """`attempts` are by arrival. `revealed` is when pages first showed data questions' marks."""
    attempts = _in_order(attempts)
    candidates = _candidates(assignment, attempts, revealed)
    usable = [each for each in candidates if each.status not in ("unreadable", "late")]
    chosen = (usable or candidates)[-1] if candidates else None
    if usable and assignment.settings.policy.count == "best":
        chosen = max(reversed(usable), key=lambda each: each.merit)
    status: Status = chosen.status if chosen else "missing"
    result = chosen.attempt.result if chosen and status == "graded" else None
    lateness = chosen.lateness if chosen else Lateness()

    maxima = task_maxima(assignment, student, result)
    written = _written(assignment, result, decisions) if result else []
    overrides = [each for each in decisions.overrides.values() if each.task in maxima]
    scores: list[float | None] = [None, None]
    if any(mark.score is None for mark in written):
        status = "unmarked"
    elif result:
        scores = [_total(result, written, decisions, lateness, sealed=s) for s in (True, False)]
    if final := decisions.overrides.get(""):
        status, scores = "graded", [min(final.score, maxima[""])] * 2

    notes = _attempt_notes(candidates, chosen) if chosen and not final else []
    notes += _override_notes(overrides, maxima, attempts)
    notes += [
        f"No answer to '{mark.question}' was found, so it scores 0."
        for mark in written
        if not mark.answer and (mark.question, answer_id("")) not in decisions.marks
    ]
    row = assignment.roster and assignment.roster.find(student)
    return Standing(
        student=student,
        shown=(row.written if row else _spelling(student, attempts)) or student,
        name=row.name if row else _name(student, attempts),
        status=status,
        score=scores[0],
        open_score=scores[1],
        max_score=maxima[""],
        attempts=attempts,
        counted=chosen.attempt if chosen else None,
        lateness=lateness,
        written=written,
        overrides=overrides,
        notes=notes,
    )


def task_maxima(assignment: Assignment, student: str, result: Result | None) -> dict[str, float]:
    """What each of the student's tasks is worth, and under "" the whole assignment."""
    if result:
        maxima = {task.task: task.max_score for task in result.marks.tasks}
    else:
        maxima = {task: assignment.points(task) for task in assignment.variant_of(student).tasks}
    written = sum(question.points for question in assignment.settings.written)
    return {**maxima, "": round(sum(maxima.values()) + written, 4)}


def _in_order(attempts: Sequence[Attempt]) -> list[Attempt]:
    """By time where there is one. An attempt without one keeps its place in the arrivals."""
    timed = iter(sorted((a.submitted, n) for n, a in enumerate(attempts) if a.submitted))
    return [attempts[next(timed)[1]] if each.submitted else each for each in attempts]


def _candidates(
    assignment: Assignment, attempts: Sequence[Attempt], revealed: datetime | None
) -> list[_Candidate]:
    policy = assignment.settings.policy
    candidates, saw_marks = [], False
    for attempt in (each for each in attempts if not each.settlement.discarded):
        result = None if attempt.stale else attempt.result
        least = most = Lateness()
        if attempt.submitted:
            least = most = policy.lateness(attempt.submitted, attempt.students)
        elif attempt.arrival.late and policy.due:  # at some time before it reached us
            earliest = min(policy.due + timedelta(seconds=1), attempt.received)
            least = policy.lateness(earliest, attempt.students)
            most = policy.lateness(attempt.received, attempt.students)
        elif saw_marks and revealed and attempt.received > revealed:
            most = policy.lateness(attempt.received, attempt.students)
        status: Status
        if not least.accepted:
            status = "late"
        elif result is None:
            status = "pending"
        elif result.status != "graded":
            status = "review" if result.status == "review" else "unreadable"
        else:
            status = "graded" if most.accepted and most.penalty == least.penalty else "undated"
            saw_marks = saw_marks or any(task.sealed for task in result.marks.tasks)
        candidates.append(_Candidate(attempt, status, least))
    return candidates


def _written(assignment: Assignment, result: Result, decisions: Decisions) -> list[WrittenMark]:
    marks = []
    for question in assignment.settings.written:
        answer = result.written.get(question.name, "")
        unmarked = None if answer else 0.0, ""
        score, comment = decisions.marks.get((question.name, answer_id(answer)), unmarked)
        score = score and min(score, question.points)
        marks.append(WrittenMark(question.name, answer, score, question.points, comment))
    return marks


def _total(
    result: Result,
    written: Sequence[WrittenMark],
    decisions: Decisions,
    lateness: Lateness,
    *,
    sealed: bool,
) -> float:
    total = sum(mark.score or 0 for mark in written)
    for task in result.marks.tasks:
        if override := decisions.overrides.get(task.task):
            total += min(override.score, task.max_score)
        elif sealed or not task.sealed:
            total += task.score
    return round(float(total) * (1 - lateness.penalty), 4)


def _attempt_notes(candidates: list[_Candidate], chosen: _Candidate) -> list[str]:
    notes = []
    last, result = candidates[-1], chosen.attempt.result
    if last is not chosen and last.status in ("unreadable", "late"):
        fault = "is unreadable" if last.status == "unreadable" else "came after the close"
        notes.append(f"The last hand-in {fault}, so an earlier one counts.")
    if chosen.status == "late":
        notes.append("It came after the close, so it counts only with an extension.")
    if chosen.status == "undated":
        why = "The LMS marks it late, but gives no time"
        if not chosen.attempt.arrival.late:
            why = "It changed after the data questions' marks were shown, and has no time"
        notes.append(f"{why}. Give the time with `fitgrade settle --time`.")
    if result and result.stalled and not chosen.attempt.stale:
        notes.append("A task ran out of wall-clock time. `fitgrade regrade` tries it again.")
    return notes


def _override_notes(
    overrides: Sequence[Override], maxima: dict[str, float], attempts: Sequence[Attempt]
) -> list[str]:
    notes = []
    for override in overrides:
        which = f"The override of '{override.task}'" if override.task else "The override"
        if override.max_score != (maximum := maxima[override.task]):
            notes.append(f"{which} was out of {override.max_score:g}, and is now of {maximum:g}.")
        if any(attempt.received > override.made for attempt in attempts):
            notes.append(f"{which} is older than the last hand-in, and still applies.")
    return notes


def _spelling(student: str, attempts: Sequence[Attempt]) -> str:
    """Without a roster, as the first hand-in that knows better spells the ID."""
    for origin in (attempt.arrival.origin for attempt in attempts):
        given = [each for person in origin.get("people", ()) for each in person["ids"]]
        for spelling in (origin.get("written", ""), *given):
            if canonical(spelling) == student:
                return str(spelling).strip()
    return ""


def _name(student: str, attempts: Sequence[Attempt]) -> str:
    """Without a roster, as the download gives it."""
    for attempt in reversed(attempts):
        arrival = attempt.arrival
        names = {person["student"]: person["name"] for person in arrival.origin.get("people", ())}
        if name := {**names, arrival.students[0]: arrival.name}.get(student):
            return str(name)
    return ""
