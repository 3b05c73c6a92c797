import csv
import io

import openpyxl
import pytest

QUESTION = 'written = [{name = "why", prompt = "Why?", points = 3}]'
ANSWERS = {"ada": '=1+1, "so"\n# it; shrinks', "123456789012": "Größer", "cy": ""}


def answering(course, answer):
    return f"{course.right()}\n# [answer: why]\n# {answer}\n# [end of answer]\n"


@pytest.fixture
def sheet(course):
    course.create(QUESTION).hand_in({s: answering(course, a) for s, a in ANSWERS.items()})
    return {row["student"]: row for row in csv.DictReader(io.StringIO(course.run("written").out))}


def merge(course, rows, expect=0, encoding="utf-8", **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows([rows[0], *(row.values() for row in rows)])
    (course.root / "marks.csv").write_bytes(text.getvalue().encode(encoding))
    return course.run("written", "--marks", course.root / "marks.csv", expect=expect)


def test_marks_come_back_as_spreadsheets_save_them(course, sheet):
    assert sheet["ada"]["answer"] == '\'=1+1, "so"\nit; shrinks'
    assert course.scores() == {"123456789012": "unmarked", "ada": "unmarked", "cy": 5}
    assert "cy: No answer to 'why' was found" in course.run("gradebook").err

    marked = sheet["ada"] | {"mark": "2,5", "comment": "Schön <b>"}
    merge(course, [marked, sheet["123456789012"]], encoding="cp1252", delimiter=";")
    assert course.scores() == {"123456789012": "unmarked", "ada": 7.5, "cy": 5}
    assert "why: 2.5 of 3 points. Schön &lt;b&gt;" in course.page("ada")

    book = openpyxl.Workbook()
    rounded = sheet["123456789012"] | {"student": "1.23457E+11", "mark": 1}
    for row in ["Marks"], [], list(rounded), [*rounded.values()], [*sheet["ada"].values()]:
        book.active.append(row)
    book.active.append(["Total", "", "", "", 1])
    book.save(course.root / "marks.xlsx")
    course.run("written", "--marks", course.root / "marks.xlsx")
    assert course.scores() == {"123456789012": 6, "ada": 7.5, "cy": 5}


def test_a_mark_belongs_to_the_answer_that_was_marked(course, sheet):
    marked = [sheet["ada"] | {"mark": "3/3"}]
    merge(course, marked)
    course.hand_in({"ada": answering(course, ANSWERS["ada"]) + "x = 1"})
    assert course.scores()["ada"] == 8
    course.hand_in({"ada": answering(course, "Something else")})
    assert "Row 2 was left out" in merge(course, marked).out
    assert course.scores()["ada"] == "unmarked"


def test_a_wrong_sheet_stores_nothing(course, sheet):
    good, ada = sheet["123456789012"] | {"mark": "1"}, sheet["ada"] | {"mark": "1"}
    for row, message in [
        (ada | {"mark": "4"}, "row 3: the mark '4' is not a number from 0 to 3"),
        (ada | {"mark": "2-Mar"}, "'2-Mar' is not a number"),
        (ada | {"question": "wy"}, "Did you mean 'why'"),
        (ada | {"student": "adda", "answer id": ""}, "Did you mean 'ada'"),
        (good | {"mark": "2"}, "row 2 marks the same answer differently"),
    ]:
        assert message in merge(course, [good, row], expect=2).err
    assert course.scores()["123456789012"] == "unmarked"
    assert (
        "may hold marks" in course.run("written", "--out", course.root / "marks.csv", expect=2).err
    )
