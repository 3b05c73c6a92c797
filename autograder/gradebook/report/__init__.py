"""The class report: one page for the instructor, with no script and nothing to fetch."""

from datetime import datetime

from fitgrade.autograder.gradebook.book import Gradebook
from fitgrade.autograder.gradebook.report import failures, following, scores
from fitgrade.autograder.gradebook.report.attention import concerns
from fitgrade.autograder.gradebook.report.work import counted_work
from fitgrade.autograder.runtime.present import printable, prose_html, task_html
from fitgrade.templates import render


def report_page(book: Gradebook, now: datetime) -> str:
    """It grades nothing. Stale results are left out, and the page says whose they are."""
    assignment, standings = book.extended(), book.standings()
    work = counted_work(assignment, standings)
    page = render(
        "report.html.j2",
        assignment=assignment,
        now=assignment.settings.policy.zoned(now),
        names={each.student: printable(each.name) for each in standings},
        graded=sum(each.score is not None for each in standings),
        stale=sum(bool(each.counted and each.counted.stale) for each in standings),
        hand_ins=len(work),
        concerns=concerns(assignment, standings),
        distribution=scores.distribution(standings),
        tasks=scores.task_rows(assignment, work),
        options=scores.option_rows(assignment, work),
        mistakes=failures.mistakes(work),
        unexplained=failures.unexplained(work),
        matches=following.matches(assignment, standings, work),
        scores=scores,
        following=following,
        prose_html=prose_html,
        task_html=task_html,
    )
    return page.encode(errors="replace").decode()  # students' text can hold half characters
