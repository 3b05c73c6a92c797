"""Crashes, outages, the close, and endless loops."""

import os
import signal
from datetime import datetime, timezone
from pathlib import Path

from support import edit, fitgrade, new
from web.driving import Person, text, until
from web.simulated_lms import INSTRUCTOR, Click

from fitgrade.autograder.grading.pool import cores

SETTINGS = """points.mse = 2
points.best_degree = 3
limits.call_seconds = 600
limits.task_seconds = 600
policy.due = 2999-01-01T12:00:00Z
"""
LOOP = "def mse(*arguments):\n    while True:\n        pass\n"


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def test_nothing_is_lost_and_sealed_marks_wait_for_the_close(start_site, tmp_path):
    folder = new(tmp_path / "hw", "--tasks", "mse,best_degree", settings=SETTINGS)
    site = start_site(tmp_path, folder)
    lms, server = site.lms, site.server
    ada, ben, cy = (Person.launched(lms, Click(user)) for user in ("ada", "ben", "cy"))
    work = {person: site.solve(person.stamp()) for person in (ada, ben, cy)}
    teacher, ada_id = Person.launched(lms, Click("prof", role=INSTRUCTOR)), ada.stamp().student
    assert teacher.post("/instructor/decide/extend", student=ada_id, until="2999-02-01").ok
    keepers = children(server.process.pid)

    # More endless loops than the first lane has processes, and each may run for ten minutes.
    loopers = [
        Person.launched(lms, Click(f"loop{n}", "loops")) for n in range(2 * min(cores(), 8) + 1)
    ]
    for looper in loopers:
        looper.upload(LOOP)
    ada.upload(work[ada])
    page = ada.feedback()
    assert text(page, "#grade") == "2 of 5"
    assert "recorded" in text(page, ".task") and "5 of 5" not in page.text
    until(lambda: lms.grade("ada") == 2)
    assert loopers[0].post("/student/progress").json()["graded"] is False

    # Ben's grade waits for the LMS, and Cy's upload for a grading process, when the server dies.
    lms.down = True
    ben.upload(work[ben])
    ben.feedback()
    for keeper in keepers:
        os.kill(keeper, signal.SIGSTOP)
    assert "handed in" in text(cy.upload(work[cy]))
    server.stop(kill=True)
    for keeper in keepers:
        os.kill(keeper, signal.SIGCONT)
    until(lambda: not any(map(_runs, keepers)))
    assert (lms.grade("ben"), lms.grade("cy")) == (None, None)

    # Meanwhile the assignment is edited. Ada's extension alone keeps it from closing.
    edit(folder, "points.mse = 2", "points.mse = 4")
    edit(folder, "call_seconds = 600", "call_seconds = 0.2")
    edit(folder, "2999-01-01T12:00:00Z", datetime.now(timezone.utc).isoformat())
    server.start()
    lms.down = False
    until(lambda: [lms.grade(user) for user in ("ada", "ben", "cy")] == [4, 4, 4])
    assert "has closed" in text(ben.upload("x = 1"))

    assert teacher.post("/instructor/decide/extend", student=ada_id, until="").ok
    until(lambda: [lms.grade(user) for user in ("ada", "ben", "cy")] == [7, 7, 7])

    # A later extension seals that student's marks again, and nobody else's.
    teacher.post("/instructor/decide/extend", student=ada_id, until="2999-02-01")
    until(lambda: lms.grade("ada") == 4)
    assert text(ben.post("/student"), "#grade") == "7 of 7"
    until(lambda: lms.grade("loop0", "loops") == 0)


def test_grading_goes_on_when_a_grading_process_dies(site, course):
    for keeper in children(site.server.process.pid):
        os.kill(*children(keeper), signal.SIGKILL)
    ada = Person.launched(site.lms, Click("ada", course))
    ada.upload(site.solve(ada.stamp()))
    assert text(ada.feedback(), "#grade") == "6 of 6"


def _runs(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def test_data_questions_are_not_served_without_a_deadline(tmp_path):
    folder = new(tmp_path / "hw", "--tasks", "mse,best_degree")
    done = fitgrade("serve", folder, "--state", tmp_path / "state", expect=2, timeout=60)
    assert "policy.due" in done.stderr
