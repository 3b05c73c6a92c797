"""From each LMS's download back to its grade file. Each hand-in holds its own score."""

import io
import json
import zipfile
from collections import defaultdict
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
    gradescope_roster,
    plain_roster,
    read_grades,
    write_folder,
    write_zip,
)

from fitgrade.autograder.assignment.roster import read_roster
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.lms.downloads import find_submissions
from fitgrade.autograder.lms.sheets import Grade, feedback_zip, fill

HAND_INS = [
    HandIn(MARA, {"hw1.py": b"9"}, datetime(2026, 3, 4, 13, 5)),
    HandIn(MARA, {"hw1.py": b"1"}, datetime(2026, 3, 4, 9, 15)),
    HandIn(ZOE, {"hw1.py": b"8", "données.py": b""}),
    HandIn(SAM, {"hw1.py": b"7"}),
    HandIn(OTHER_SAM, {"hw1.py": b"6"}),
    HandIn(TOBIN, {"hw1.py": b"5"}, datetime(2026, 3, 6, 0, 30), late=True),
    HandIn(IDA, {"hw1.py": b"4"}, partners=(JUN,)),
]
SCORES = {MARA: 9, ZOE: 8, SAM: 7, OTHER_SAM: 6, TOBIN: 5, IDA: 4, JUN: 4}
# Whom a download and its own grade file cannot tell without more help.
UNTOLD = {"canvas": {JUN}, "blackboard": {IDA, JUN}, "brightspace": {IDA, JUN, SAM, OTHER_SAM}}


def round_trip(tmp_path, download, sheet, roster_text):
    roster = None
    if roster_text:
        (tmp_path / "roster.csv").write_text(roster_text, encoding="utf-8")
        roster = read_roster(tmp_path / "roster.csv")
    attempts = defaultdict(list)
    for submission in find_submissions([download], roster):
        for student in submission.students:
            attempts[student].append(submission)
    grades = []
    for student, own in attempts.items():
        row = roster and roster.find(student)
        name = row.name if row else own[-1].name * (own[-1].students[0] == student)
        origins = json.loads(json.dumps([each.origin for each in own]))
        score = float(own[-1].read()["hw1.py"])
        grades.append(Grade(row.ids if row else (student,), name, score, 10, "", origins))
    (tmp_path / "grades.csv").write_text(GRADE_FILES[sheet](), encoding="utf-8")
    filled = fill(tmp_path / "grades.csv", grades, ["hw1"], None)
    return {who: float(cell) / 2 for who, cell in read_grades(sheet, filled.data).items()}, filled


@pytest.mark.parametrize("write", [write_zip, write_folder])
@pytest.mark.parametrize("sheet", GRADE_FILES)
@pytest.mark.parametrize("lms", DOWNLOADS)
def test_with_a_full_roster_everyone_gets_their_own_grade(tmp_path, lms, sheet, write):
    download = write(tmp_path / "download.zip", DOWNLOADS[lms](HAND_INS))
    scores, filled = round_trip(tmp_path, download, sheet, plain_roster())
    assert scores == SCORES
    assert filled.no_row == []


@pytest.mark.parametrize("has_roster", [True, False])
@pytest.mark.parametrize("lms", GRADE_FILES)
def test_the_lms_files_alone_place_all_who_can_be_told(tmp_path, lms, has_roster):
    download = write_zip(tmp_path / "download.zip", DOWNLOADS[lms](HAND_INS))
    scores, filled = round_trip(tmp_path, download, lms, has_roster and GRADE_FILES[lms]())
    assert scores == {who: n for who, n in SCORES.items() if who not in UNTOLD.get(lms, ())}
    unplaced = {"blackboard": ["team 1"], "brightspace": ["4023", "4024", "4026"]}
    assert filled.no_row == unplaced.get(lms, [])


@pytest.mark.parametrize("roster", [gradescope_roster(), None])
@pytest.mark.parametrize("sheet", GRADE_FILES)
def test_gradescope_grades_go_into_any_lms(tmp_path, sheet, roster):
    download = write_zip(tmp_path / "export.zip", DOWNLOADS["gradescope"](HAND_INS))
    assert round_trip(tmp_path, download, sheet, roster)[0] == SCORES


def test_a_partner_s_grade_stays_off_the_submitter_s_row(tmp_path):
    download = write_zip(tmp_path / "export.zip", DOWNLOADS["gradescope"](HAND_INS[-1:]))
    (submission,) = find_submissions([download], None)
    (tmp_path / "grades.csv").write_text(GRADE_FILES["moodle"](), encoding="utf-8")
    grade = Grade(submission.students[1:], "", 3, 20, origins=[submission.origin])
    filled = fill(tmp_path / "grades.csv", [grade], ["hw1"], None)
    assert read_grades("moodle", filled.data) == {JUN: "3.00"}


def feedback_names(tmp_path, entries):
    found = find_submissions([write_zip(tmp_path / "download.zip", entries)], None)
    packed = feedback_zip([(each.origin, b"page") for each in found + found])
    return zipfile.ZipFile(io.BytesIO(packed)).namelist()


def test_canvas_feedback_starts_with_the_user_and_attachment(tmp_path):
    entries = ["team_1_LATE_4021_88120_2_hw.py", "lee_4022_text.html", "anon_Xk3Qp_88190_hw1.py"]
    assert feedback_names(tmp_path, dict.fromkeys(entries, b"")) == [
        "team_4021_88120_feedback.html",
        "anon_Xk3Qp_88190_feedback.html",
    ]


def test_moodle_feedback_goes_in_the_participant_s_folder(tmp_path):
    assert feedback_names(tmp_path, DOWNLOADS["moodle"](HAND_INS[:1], "_")) == [
        "Mara Quill_4021_assignsubmission_file_/feedback.html"
    ]


def test_other_downloads_take_no_feedback_zip(tmp_path):
    with pytest.raises(UserError, match="Canvas or Moodle"):
        feedback_names(tmp_path, DOWNLOADS["blackboard"](HAND_INS))
