"""From each LMS's download back to its grade file, and text that stays text."""

import zipfile
from datetime import datetime

import pytest
from lms_samples import (
    DOWNLOADS,
    GRADE_FILES,
    IDA,
    JUN,
    MARA,
    OTHER_SAM,
    SAM,
    TOBIN,
    ZOE,
    HandIn,
    plain_roster,
    read_grades,
    write_zip,
)

from fitgrade.autograder.gradebook.pages import page_name

POLICY = 'policy.timezone = "UTC"\npolicy.due = 2026-03-04\npolicy.late_percent_per_day = 10'


@pytest.mark.parametrize("lms", DOWNLOADS)
def test_round_trip(course, tmp_path, lms):
    course.create(POLICY, roster=plain_roster())
    sources = course.right(), course.without("mse"), course.without("ols"), course.stamped("slee")
    five, four, one, held = ({"hw1.py": source.encode()} for source in sources)
    hand_ins = [
        HandIn(MARA, four, datetime(2026, 3, 4, 13, 5)),
        HandIn(MARA, five, datetime(2026, 3, 4, 9, 15)),
        HandIn(ZOE, held),
        HandIn(SAM, five),
        HandIn(OTHER_SAM, one),
        HandIn(TOBIN, five, datetime(2026, 3, 6, 0, 30), late=True),
        HandIn(IDA, four, partners=(JUN,)),
    ]
    course.run("grade", write_zip(tmp_path / "download.zip", DOWNLOADS[lms](hand_ins)))
    if lms in ("canvas", "moodle"):  # their downloads hold no times
        course.run("settle", TOBIN.email, "--time", "2026-03-06 00:30")

    kind = lms if lms in GRADE_FILES else "canvas"
    sheet, out = tmp_path / "grades.csv", tmp_path / "filled.csv"
    sheet.write_text(GRADE_FILES[kind](), encoding="utf-8")
    told = course.run("gradebook", "--into", sheet, "--out", out).err
    grades = {who: float(cell) for who, cell in read_grades(kind, out.read_bytes()).items()}
    assert grades == {MARA: 16, SAM: 20, OTHER_SAM: 4, TOBIN: 16, IDA: 16, JUN: 16}
    assert "No hand-in: nhaddad" in told
    assert "(`fitgrade settle`): z_nunez" in told
    assert course.run("gradebook", "--into", sheet).out.encode() == out.read_bytes()
    assert sheet.read_text(encoding="utf-8") == GRADE_FILES[kind]()

    takes_pages = lms in ("canvas", "moodle")
    course.run("gradebook", "--feedback", tmp_path / "pages.zip", expect=0 if takes_pages else 2)
    if takes_pages:
        with zipfile.ZipFile(tmp_path / "pages.zip") as pages:
            (name,) = (name for name in pages.namelist() if f"_{OTHER_SAM.user}_" in name)
            assert b"<strong>1</strong> of 5" in pages.read(name)
            assert not any(f"_{ZOE.user}_" in name for name in pages.namelist())

    course.run("settle", ZOE.login, "--variant", "stamp")
    course.run("gradebook", "--into", sheet, "--out", sheet)
    assert read_grades(kind, sheet.read_bytes())[ZOE] == "20.00"


def test_names_and_output_stay_text(course, tmp_path):
    student = "=1+1'; drop table attempts;--/../<script>"
    course.create(roster=f'Username,Name\n"{student}","@SUM(A1) <script>"\n')
    file = tmp_path / "<script>.py"
    file.write_text("def mse(y, y_hat): raise ValueError('<script>\\x1b[2J\\ud800')")
    assert "\x1b" not in course.run("grade", file, "--student", student).out
    assert course.rows()["'" + student]["name"] == "'@SUM(A1) <script>"
    (page,) = (course.folder / "feedback").iterdir()
    assert "&lt;script&gt;" in page.read_text(encoding="utf-8")
    assert "<script>" not in page.read_text(encoding="utf-8")


def test_page_names_are_safe_and_distinct():
    ids = [
        "a/b",
        "a b",
        "a_b",
        "a-b",
        "..",
        ".draft",
        "con",
        "nul.x",
        "zoë",
        "zoe",
        "李",
        "x" * 200,
    ]
    names = {page_name(student) for student in ids}
    assert len(names) == len(ids)
    assert names & {f"{student}.html" for student in ids} == {"a_b.html", "a-b.html", "zoe.html"}
    assert all(name.isascii() and len(name) < 100 and "/" not in name for name in names)
