import csv
import io
from dataclasses import replace

import openpyxl
import pytest
from lms_samples import (
    GRADE_FILES,
    MARA,
    blackboard_grades,
    canvas_gradebook,
    moodle_worksheet,
    plain_roster,
    read_grades,
)

from fitgrade.autograder.errors import UserError
from fitgrade.autograder.lms.sheets import Grade, fill

GRADE = Grade(("mquill",), "Mara Quill", 37, 40)


@pytest.fixture
def filled(tmp_path):
    def filled(content, grades=(GRADE,), column=None, **options):
        path = tmp_path / "grades.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return fill(path, grades, ["hw1", "Ridge and lasso"], column, **options)

    return filled


def rows_of(text, separator=","):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff")), delimiter=separator))


@pytest.mark.parametrize("lms", GRADE_FILES)
def test_one_cell_changes_and_no_other_byte(filled, lms):
    grades = [GRADE, replace(GRADE, ids=("gone",), name="Al Gone")]
    result = filled(GRADE_FILES[lms](), grades, keep_rows=True)
    assert read_grades(lms, result.data) == {MARA: "18.50"}
    assert result.data.replace(b"18.50", b"") == GRADE_FILES[lms]().encode()
    assert (result.lms, result.filled, result.no_row) == (lms, ["mquill"], ["gone"])


@pytest.mark.parametrize("lms", GRADE_FILES)
@pytest.mark.parametrize(
    ("separator", "encoding", "mark"), [(";", "cp1252", ","), ("\t", "utf-16", ".")]
)
def test_the_file_keeps_its_form(filled, lms, separator, encoding, mark):
    rows = [
        [c if "@" in c else c.replace(".", mark) for c in r] for r in rows_of(GRADE_FILES[lms]())
    ]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    data = filled(f"Spring term\r\n\r\n{text.getvalue()}".encode(encoding), keep_rows=True).data
    assert f"18{mark}50" in data.decode(encoding)
    assert data.decode(encoding).replace(f"18{mark}50", "") == text.getvalue()


def test_a_workbook_comes_back_as_csv(filled):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in rows_of(GRADE_FILES["brightspace"]()):
        book.active.append(row)
    book.save(data)
    assert read_grades("brightspace", filled(data.getvalue()).data) == {MARA: "18.50"}


@pytest.mark.parametrize(
    ("title", "column"),
    [
        ("HW 1", None),
        ("Ridge and Lasso", None),
        ("HW1: Ridge", None),
        ("Homework #01", None),
        ("Homework 1 - Ridge", None),
        ("Week 3", "week 3"),
    ],
)
def test_finding_the_column(filled, title, column):
    assert filled(canvas_gradebook(title=title), column=column).column == f"{title} (7310)"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (canvas_gradebook(title="HW1 quiz"), "no column .* --column: 'HW10', 'HW1 quiz'$"),
        (canvas_gradebook(title="x").replace("HW10", "HW1: Essay"), "no column"),
        (canvas_gradebook(title="Homework 10"), "is called 'hw1' or 'Ridge and lasso'"),
        (canvas_gradebook().replace("HW10", "HW1"), r"several .* 'HW1 \(7309\)', 'HW1 \(7310\)'"),
        (blackboard_grades().replace("Score", "Letter"), "no column of points"),
        (
            moodle_worksheet().replace("Maximum Grade", "Scale").replace("20.00", "Fail"),
            "in points",
        ),
        (plain_roster(), "not a Canvas gradebook"),
    ],
    ids=range(7),
)
def test_a_doubtful_column_is_refused(filled, text, cause):
    with pytest.raises(UserError, match=f"grades.csv.*{cause}"):
        filled(text)


def test_a_likely_column_can_be_filled_again(filled):
    once = filled(canvas_gradebook(title="HW1: Ridge")).data
    assert filled(once).data == once


def test_canvas_loses_only_the_rows_of_students_with_a_blank(filled):
    text = canvas_gradebook().replace("z_nunez,A,7.50,,", "z_nunez,A,7.50,0.00,")
    kept = [
        row for row in rows_of(text.replace("7.50,,", "7.50,18.50,", 1)) if row[5:7] != ["7.50", ""]
    ]
    assert rows_of(filled(text).data.decode()) == kept
    assert len(kept) == 6  # three above the students, two students and the test student


def test_excused_and_ungraded_students_keep_what_they_have(filled):
    text = canvas_gradebook().replace("7.50,,", "7.50,EX,", 1).replace("7.50,,", "7.50,12.00,")
    result = filled(text)
    assert (result.data, result.filled) == (text.encode(), [])
    assert result.notes == ["Quill, Mara was left alone: the file says EX."]


def test_two_grades_for_one_row_fill_nothing(filled):
    result = filled(canvas_gradebook(), [GRADE, Grade(("700123",), "", 1, 40)])
    assert read_grades("canvas", result.data) == {}
    assert "mquill and 700123" in result.notes[0]


def test_a_missing_student_s_other_id_does_not_take_a_row(filled):
    grade = Grade(("gone", "4021", "700124"), "Al Gone", 1, 40)
    assert filled(canvas_gradebook(), [grade]).no_row == ["gone"]


def test_moodle_caps_extra_credit_and_respects_locks(filled):
    extra = [replace(GRADE, score=44)]
    assert read_grades("moodle", filled(moodle_worksheet(), extra).data) == {MARA: "20.00"}
    assert read_grades("canvas", filled(canvas_gradebook(), extra).data) == {MARA: "22.00"}
    assert "locked" in filled(moodle_worksheet().replace("Yes", "No")).notes[0]


def test_comments_stay_text_and_follow_the_instructor_s(filled):
    text = moodle_worksheet().replace("-,-,\n", "-,-,See me\n")
    first = filled(text, [replace(GRADE, comment="old")]).data
    rows = rows_of(filled(first, [replace(GRADE, comment="=1+1\n<b>λ")]).data.decode())
    assert rows[1][-1] == "See me<br>Autograder: =1+1<br>&lt;b&gt;&#955;"
    assert rows[2][-1] == "See me"
    row = rows_of(filled(blackboard_grades(), [replace(GRADE, comment="=1")]).data.decode())[1]
    assert row[-2:] == ["Autograder: =1", "SMART_TEXT"]


@pytest.mark.parametrize(
    ("header", "participant"),
    [
        (
            "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,Bewertung kann "
            "geändert werden,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Kommentar",
            "Teilnehmer/in",
        ),
        (
            "Tunniste,Nimi,Posti,Tila,Arvosana,Enintään,Muutos,Aika (a),Aika (b),Palaute",
            "Osallistuja ",
        ),
    ],
)
def test_a_translated_moodle_worksheet(filled, header, participant):
    row = f'{participant}55,Mara Quill,mquill@x.edu,OK,"20,00","20,00",Ja,-,"4. März 2026, 21:15",'
    result = filled(f"{header}\n{row}\n", [replace(GRADE, comment="Gut")])
    expected = row.replace("20,00", "18,50", 1) + "Autograder: Gut"
    assert result.data.decode().splitlines() == [header, expected]
    assert "translated dates" in result.notes[0]
