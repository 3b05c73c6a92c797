"""From an answer to its points: the steps that the grader and the student's check share."""

from __future__ import annotations

from .result import Example, TaskResult
from .scoring import Verdict, examine
from .session import Helpers, Session
from .suite import Suite


def examine_fairly(session: Session, suite: Suite, helpers: Helpers | None = None) -> Verdict:
    """Tasks share a worker, for speed, but none loses points to what another left behind."""
    shared = session.used
    verdict = examine(session, suite, helpers)
    if verdict.status == "passed" or (verdict.mistake and not suite.samples):
        return verdict
    session.reset()
    # A worker that was killed for memory may have been the victim of another process.
    if (shared and verdict.status != "timeout") or verdict.ending == "memory":
        verdict = examine(session, suite, helpers)
        session.reset()
    return verdict


def task_result(
    task: str, points: float, verdict: Verdict, message: str, example: Example | None
) -> TaskResult:
    return TaskResult(
        task=task,
        status=verdict.status,
        score=round(points * verdict.credit, 2) if verdict.credit < 1 else points,
        max_score=points,
        mistake=verdict.mistake.name if verdict.mistake else None,
        message=message.strip(),
        example=example,
        behaviour=verdict.behaviour,
    )
