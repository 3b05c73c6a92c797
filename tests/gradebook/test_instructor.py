"""The shortest path from a download to a grade file, with what gets in its way."""

from datetime import datetime

import pytest
from lms_samples import (
    DOWNLOADS,
    GRADE_FILES,
    MARA,
    OTHER_SAM,
    SAM,
    HandIn,
    read_grades,
    write_zip,
)


def grade(course, lms, sources):
    hand_ins = [HandIn(who, {"hw1.py": source.encode()}) for who, source in sources.items()]
    return course.run("grade", write_zip(course.root / "download.zip", DOWNLOADS[lms](hand_ins)))


def sheet(course, lms):
    path = course.root / "grades.csv"
    path.write_text(GRADE_FILES[lms](), encoding="utf-8")
    return path


@pytest.mark.parametrize("roster", [None, "Student ID\n007\nAB12\n"])
def test_ids_keep_their_zeros_and_case(course, roster):
    course.create(roster=roster)
    assert set(course.hand_in(dict.fromkeys(["007", "AB12"], course.right()))) == {"007", "AB12"}
    course.hand_in({"7": course.without("mse")})
    assert course.scores() == {"007": 4, "AB12": 5}


@pytest.mark.parametrize("has_roster", [True, False])
def test_stamps_tell_namesakes_apart(course, has_roster):
    course.create(roster=has_roster and GRADE_FILES["brightspace"]())
    worse = course.stamped(OTHER_SAM.login).replace("def mse(", "def other(")
    grade(course, "brightspace", {SAM: course.stamped(SAM.login), OTHER_SAM: worse})
    filled = course.run("gradebook", "--into", sheet(course, "brightspace")).out
    assert read_grades("brightspace", filled.encode()) == {SAM: "20.00", OTHER_SAM: "16.00"}


def test_namesakes_with_one_stamp_are_held_and_named(course):
    course.create(roster=GRADE_FILES["brightspace"]())
    told = grade(course, "brightspace", dict.fromkeys([SAM, OTHER_SAM], course.stamped(SAM.login)))
    assert told.out.count(f"may be {SAM.login} or {OTHER_SAM.login}") == 2
    assert set(course.scores().values()) == {"missing"}


def test_the_mean_leaves_out_attempts_that_were_replaced(course):
    right = {"hw1.py": course.create().right().encode()}
    first = HandIn(MARA, {"hw1.py": b"x = 1"}, datetime(2026, 3, 1))
    hand_ins = [first, HandIn(MARA, right, datetime(2026, 3, 2)), HandIn(SAM, right)]
    download = write_zip(course.root / "download.zip", DOWNLOADS["blackboard"](hand_ins))
    assert "Mean score 5.0." in course.run("grade", download).out


def test_a_variant_that_was_presumed_is_pointed_out(course):
    course.create(fixed=False)
    wrong = "def mse(y, y_hat): return 1.5"
    told = grade(course, "canvas", {MARA: wrong, SAM: f"{course.stamped(SAM.login)}\n{wrong}"}).out
    assert f"under the variant of the LMS's ID: {MARA.user}." in told


def test_canvas_gets_no_blank_unless_the_file_itself_is_rewritten(course):
    course.create()
    grade(course, "canvas", {MARA: course.right()})
    path = sheet(course, "canvas")
    output = course.run("gradebook", "--into", path)
    assert SAM.login not in output.out
    assert f"{SAM.last}, {SAM.first}" in output.err.partition("No grade for")[2]
    assert "Delete their rows" in course.run("gradebook", "--into", path, "--out", path).err
    assert path.read_text(encoding="utf-8").count("\n") == GRADE_FILES["canvas"]().count("\n")


def test_the_assignment_s_own_files_are_never_overwritten(course):
    course.create(roster="Username\nada\n").hand_in({"ada": course.right()})
    files = {path: path.read_bytes() for path in course.folder.iterdir() if path.is_file()}
    for path in files:
        course.run("gradebook", "--out", path, expect=2)
        course.run("gradebook", "--feedback", path, expect=2)
    assert files == {path: path.read_bytes() for path in files}
    assert "is a folder" in course.run("gradebook", "--out", course.folder, expect=2).err
