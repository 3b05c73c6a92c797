"""What students and instructors can do, and what they cannot reach."""

import io
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from support import fitgrade
from web.driving import Person, Solver, fields, stamp_in, text, until
from web.simulated_lms import INSTRUCTOR, LTI, Click, Lms

from fitgrade.autograder.runtime.written import answer_block

NO_OLS = "\ndef ols(X, y):\n    raise ValueError\n"


@pytest.fixture
def enter(site, course):
    def enter(user, **details):
        return Person.launched(site.lms, replace(Click(user, course), **details))

    return enter


def test_the_download_is_the_variant_that_is_graded(site, course, enter):
    people = {user: enter(user) for user in ("a", "A", "1", "01")}  # four different people
    stamps = {user: person.stamp() for user, person in people.items()}
    assert len({stamp.student for stamp in stamps.values()}) == 4
    for user, person in people.items():
        assert person.upload(site.solve(stamps[user]).partition("\n")[2]).ok  # with no stamp
    until(lambda: all(site.lms.grade(user, course) == 6 for user in people))
    assert text(people["a"].post("/student/statement"), "nav li") == "mse 2 points ols 4 points"


def test_a_cross_site_post_is_refused(site, enter):
    ada = enter("ada")
    work = {"work": ("hw.py", "x = 1")}
    for headers in ({"Origin": site.lms.url}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert ada.post("/student/upload", work, headers).status_code == 403
    assert ada.post("/student/upload", work, session="").status_code == 403
    assert ada.post("/student/upload", work, session=ada.session[:-9]).status_code == 403
    assert "Attempt 1" not in text(ada.post("/student"))


def test_a_student_reaches_only_their_own_work(enter):
    ada, ben = enter("ada"), enter("ben")
    ada.upload("secret = 1")
    assert ada.post("/student/files", attempt=1).text == "secret = 1"
    for path in ("/student", "/student/files", "/student/progress"):
        assert ben.post(path, attempt=1).status_code == 404
    form = {"student": ada.stamp().student, "score": 6, "reason": "mine"}
    for path in ("", "/report", "/gradebook", "/regrade", "/resend", "/student", "/files"):
        assert ben.post(f"/instructor{path}", **form).status_code == 403
    assert ben.post("/instructor/decide/override", **form).status_code == 403


def test_an_instructor_reaches_only_their_own_course(site, course, enter):
    ada = enter("ada", name="Ada Quill")
    ada.upload(site.solve(stamp := ada.stamp()))
    until(lambda: site.lms.grade("ada", course) == 6)
    other_lms = Lms(site.server.url, "client-2")
    state = ["--state", site.home / "state"]
    fitgrade("register", *other_lms.registration(), *state)
    custom = {f"{LTI}custom": {"assignment": "hw", "course": course}}
    outsiders = [
        enter("prof", role=INSTRUCTOR, course="elsewhere", claims=custom),
        Person.launched(other_lms, Click("prof", course, INSTRUCTOR)),
    ]
    form = {"student": stamp.student, "score": 0, "reason": "x", "course": course}
    for outsider in outsiders:
        for path in ("/student", "/files", "/decide/override"):
            assert outsider.post(f"/instructor{path}", **form).status_code == 404
        for path in ("", "/report", "/gradebook"):
            page = outsider.post(f"/instructor{path}", **form)
            assert page.ok and "Ada Quill" not in page.text and stamp.student not in page.text
    assert text(enter("ada", course="elsewhere").first_page, "#grade") == "None yet"
    assert text(Person.launched(other_lms, Click("ada", course)).first_page, "#grade") == "None yet"
    assert "Ada Quill,6" in enter("prof", role=INSTRUCTOR).post("/instructor/gradebook").text
    fitgrade("register", other_lms.url, "--client-id", "client-2", "--remove", *state)
    other_lms.close()
    assert outsiders[1].post("/instructor").status_code == 403


def test_a_rosters_row_goes_to_one_person(enter):
    def known_as(user, email=None, number=""):
        lis = {f"{LTI}lis": {"person_sourcedid": number}}
        return enter(user, assignment="quiz", email=email, claims=lis).stamp().student

    assert known_as("u1", "ADA@example.edu") == "ada"
    assert known_as("u1", "ben@example.edu") == "ada"
    assert known_as("u2", "ada@example.edu").startswith("lti-")
    assert known_as("u3", "zed@example.edu", "702").startswith("lti-")
    assert known_as("u4", number="702") == "ben"
    teacher = enter("prof", role=INSTRUCTOR, assignment="quiz")
    for path in ("", "/report", "/gradebook"):
        assert "Zed" not in teacher.post(f"/instructor{path}").text


def test_a_review_is_never_sent_but_its_settlement_and_overrides_are(site, course, enter):
    ada, ben, teacher = enter("ada"), enter("ben"), enter("prof", role=INSTRUCTOR)
    work, who = site.solve(ada.stamp()), {"student": ben.stamp().student}
    ben.upload(work)
    assert text(ben.feedback(), "#grade") == "With your instructor"
    ada.upload(work)
    until(lambda: site.lms.grade("ada", course) == 6)
    assert site.lms.grade("ben", course) is None
    assert "The file is stamped for" in text(teacher.post("/instructor"))
    form = fields(teacher.post("/instructor/student", **who))
    assert teacher.post("/instructor/decide/settle", **form, choice="stamp").ok
    until(lambda: site.lms.grade("ben", course) == 6)
    for score in ("7", "nan", "much"):
        refusal = teacher.post("/instructor/decide/override", **who, score=score, reason="x")
        assert refusal.status_code == 400
    teacher.post("/instructor/decide/override", **who, score="1,5", reason="<b>Copied</b>")
    until(lambda: site.lms.grade("ben", course) == 1.5)
    assert "<b>Copied</b>" in text(ben.post("/student"))
    teacher.post("/instructor/decide/override", **who, remove="")
    until(lambda: site.lms.grade("ben", course) == 6)


def test_a_grade_that_the_lms_refuses_is_listed_and_retried(site, course, enter):
    site.lms.unpublished.add(course)
    ada, teacher = enter("ada"), enter("prof", role=INSTRUCTOR)
    ada.upload(site.solve(ada.stamp()) + NO_OLS)
    until(lambda: "still unpublished" in text(teacher.post("/instructor")))
    site.lms.lose_replies = 1
    site.lms.unpublished.clear()
    assert teacher.post("/instructor/resend").ok
    until(lambda: text(teacher.post("/instructor"), "#unsent") == "0")
    assert site.lms.grade("ada", course) == 2
    assert "graded again" in text(teacher.post("/instructor/regrade"))


def test_attempts_are_counted_and_a_written_answer_waits_for_its_mark(site, course, enter):
    ada, teacher = (
        enter("ada", assignment="quiz"),
        enter("prof", role=INSTRUCTOR, assignment="quiz"),
    )
    stamp = ada.stamp()
    work = Solver(site.home / "quiz")(stamp) + "\n".join(f"# {line}" for line in _answer("Signs."))
    ada.upload(b"%PDF-1.4", "hw.pdf")
    assert "Attempts left 2" in text(ada.feedback())
    ada.upload("x = 1")
    ada.upload(work)
    assert "stored already" in text(ada.upload(work))
    assert "No attempts are left" in text(ada.upload("x = 2"))
    assert text(ada.feedback(), "#grade") == "With your instructor"
    page = teacher.post("/instructor/student", student=stamp.student)
    assert text(page, "blockquote") == "Signs."
    assert teacher.post("/instructor/decide/mark", **fields(page), score=2.5).ok
    until(lambda: site.lms.grade("ada", course, "quiz") == 4.5)


def _answer(words):
    first, *_, last = answer_block("why")
    return [first, words, last]


def test_uploads_are_limited_in_size_and_rate(enter):
    ada = enter("ada")
    for size in (20_000_001, 22_000_000):
        refusal = ada.upload(b"#" * size)
        assert (refusal.status_code, "20 MB" in text(refusal)) == (413, True)
    statuses = [ada.upload(b"").status_code for _ in range(10)]
    assert statuses == [400] * 9 + [429]
    assert enter("ben").upload("x = 1").ok


def test_students_code_cannot_read_the_keys_or_a_gradebook(site, enter):
    ada = enter("ada")
    paths = [str(site.home / "state/lti.sqlite"), *map(str, site.home.glob("hw/courses/*.sqlite"))]
    for path in paths[:2]:
        ada.upload(f"def mse(*arguments):\n    open({path!r}, 'rb')\n")
        assert "Permission" in text(ada.feedback(), ".task.error")


def test_the_download_is_ready_to_check_and_may_be_handed_back_whole(site, course, enter, tmp_path):
    ada = enter("ada")
    download = ada.post("/student/download").content
    zipfile.ZipFile(io.BytesIO(download)).extractall(tmp_path / "hw")
    (tmp_path / "hw/hw.py").write_text(site.solve(stamp_in(download)))
    subprocess.run([sys.executable, "check.py"], cwd=tmp_path / "hw", check=True)
    archive = Path(shutil.make_archive(tmp_path / "work", "zip", tmp_path, "hw"))
    ada.upload(archive.read_bytes(), "my wörk.zip")
    until(lambda: site.lms.grade("ada", course) == 6)
