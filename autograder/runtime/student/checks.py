"""The public checks: the grader's loader, scoring and feedback, on the kit's frozen cases."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

from ..compare import Malformed
from ..feedback import explain
from ..form import Form
from ..marks import examine_fairly, task_result
from ..process import PlainProcess, Process
from ..result import TaskResult
from ..scoring import Verdict
from ..session import Rules, Session, Survey
from ..source import Source
from ..suite import Suite
from ..variant import Variant, read_stamp
from ..wire import WireError
from ..written import read_written
from .frozen import thaw
from .kit import Kit, KitError, suite_file
from .report import Report
from .work import stamp_for, worked_copies

Start = Callable[[], Process]


def check_folder(kit: Kit, tasks: Sequence[str] = (), start: Start | None = None) -> Report:
    """Check the saved work. Of several worked copies the better counts, as in the grader."""
    sources = worked_copies(kit)
    reports = [check_source(kit, source, tasks, start) for source in sources]
    best = max(reports, key=lambda report: (report.score, report.attempted))
    notes = [
        f"{other.file} also holds answers. Hand in {best.file}, or make one file hold them all."
        for other in reports
        if other is not best and other.attempted
    ]
    source = sources[reports.index(best)]
    if (stamp := read_stamp(source.text())) is None or not kit.issued(stamp):
        notes.append(f"Put this line back at the top of {best.file}:\n    # {best.stamp}")
    if not tasks:
        answered = {name for s in sources for name in read_written(s, kit.manifest.written)}
        notes += [
            f"The written question {name} has no answer yet."
            for name in kit.manifest.written
            if name not in answered
        ]
    return replace(best, notes=notes)


def check_source(
    kit: Kit, source: Source, tasks: Sequence[str] = (), start: Start | None = None
) -> Report:
    """Check those tasks, or else all of the student's."""
    stamp = stamp_for(kit, source)
    variant = kit.variant(stamp.code)
    for task in tasks:
        if task not in variant.tasks:
            nearest = difflib.get_close_matches(task, variant.tasks, n=1)
            advice = f" Did you mean {nearest[0]}?" if nearest else ""
            raise KitError(
                f"You have no task '{task}'.{advice} Yours are: {', '.join(variant.tasks)}."
            )
    start = start or partial(PlainProcess, kit.limits)
    with Session(start, source, Rules(**kit.manifest.rules)) as session:
        checking = _Checking(kit, variant, session)
        return Report(stamp, source.name, list(map(checking.result, tasks or variant.tasks)))


class _Checking:
    def __init__(self, kit: Kit, variant: Variant, session: Session) -> None:
        self.kit, self.variant, self.session = kit, variant, session
        self.suite, self.verdict = cache(self._suite), cache(self._verdict)
        self.surveys = session.survey(variant.tasks)

    def result(self, task: str) -> TaskResult:
        survey, points = self.surveys[task], self.kit.manifest.points[task]
        if survey.status:
            return TaskResult(task, survey.status, 0.0, points, message=survey.message)
        if task in self.kit.manifest.forms:
            return self._form_result(task, survey, points)
        verdict = self.verdict(task)
        if verdict.status == "passed":
            return task_result(task, points, verdict, "", None)
        if helpers := " and ".join(f"`{name}`" for name in self._failing_helpers(task)):
            message = (
                f"Fix {helpers} first, which this answer calls. The points for a mistake there "
                f"are lost only once: the grader also tries `{task}` with a right {helpers}."
            )
            return task_result(task, points, Verdict(verdict.status), message, None)
        feedback = explain(self.session, self.suite(task), verdict, self.kit.limits)
        return task_result(task, points, verdict, *feedback)

    def _failing_helpers(self, task: str) -> list[str]:
        return [
            helper
            for helper in self.kit.manifest.helpers[task]
            if helper in self.surveys[task].calls
            and helper in self.surveys
            and (self.surveys[helper].status or self.verdict(helper).status != "passed")
        ]

    def _form_result(self, task: str, survey: Survey, points: float) -> TaskResult:
        try:
            Form(**self.kit.manifest.forms[task]).read(survey.literal)
        except Malformed as wrong:
            return TaskResult(task, "error", 0.0, points, message=str(wrong))
        message = "Your answer has the right form. Whether it is right is shown after the deadline."
        return TaskResult(task, "passed", points, points, message=message, sealed=True)

    def _verdict(self, task: str) -> Verdict:
        return examine_fairly(self.session, self.suite(task))

    def _suite(self, task: str) -> Suite:
        options = {name: self.variant.options[name] for name in self.kit.manifest.options[task]}
        file = suite_file(task, options)
        try:
            return thaw(self.kit.read(file))
        except (WireError, EOFError):
            raise self.kit.damaged(file) from None
