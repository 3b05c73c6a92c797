import csv
import io

import openpyxl
import pytest
from lms_samples import CLASS, GRADE_FILES, ZOE, gradescope_roster, plain_roster

from fitgrade.autograder.assignment.roster import read_roster
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.table import from_text, read_table, write_csv

ROSTERS = {**GRADE_FILES, "gradescope": gradescope_roster, "plain": plain_roster}


@pytest.fixture
def read(tmp_path):
    def read(content, reader=read_roster):
        path = tmp_path / "roster.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return reader(path)

    return read


def saved(rows, separator=",", encoding="utf-8", newline="\r\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=newline).writerows(rows)
    return text.getvalue().encode(encoding)


def workbook(rows):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])
    book.save(data)
    return data.getvalue()


@pytest.mark.parametrize("kind", ROSTERS)
def test_each_export_lists_the_students_and_nobody_else(read, kind):
    roster = read(ROSTERS[kind]())
    assert [roster.find(learner.login.upper() + " ") for learner in CLASS] == roster.students
    shown = {"moodle": ZOE.email, "gradescope": "700124"}.get(kind, ZOE.login)
    assert [student.id for student in roster.named("NUNEZ OHARA, zoe")] == [shown]
    assert len(roster.named("Lee, Sam")) == 2


@pytest.mark.parametrize("kind", ROSTERS)
def test_saved_by_a_spreadsheet_it_reads_the_same(read, kind):
    clean = ROSTERS[kind]().removeprefix("\ufeff")
    rows = list(csv.reader(io.StringIO(clean)))
    for form in (
        saved(rows, ";", "cp1252"),
        saved(rows, "\t", "utf-16"),
        saved(rows, newline="\r"),
        b"sep=;\r\n" + saved(rows, ";"),
        saved([["Students"], [], *rows[:5], [""] * 3, *rows[5:], [], ["Exported on 4 March"]]),
        saved([["", *(f" {cell} " for cell in row), ""] for row in rows]),
        saved([[cell.upper() for cell in rows[0]], *rows[1:]]),
        workbook(rows),
    ):
        assert read(form) == read(clean)


@pytest.mark.parametrize(
    "text",
    [
        "ada\n007\n",
        "ADA, 7",
        "Class of 2026\n\nada\n7.0",
        "student\nada\n7",
        "ID;Grade\nada;1\n7;2",
    ],
)
def test_lists_of_ids(read, text):
    assert [student.id for student in read(text).students] == ["ada", "7"]


def test_a_moodle_participants_list_has_no_participant_numbers(read):
    roster = read("First name,Last name,ID number,Email address,Groups\nAda,Byron,s12,ab@x.edu,A")
    assert roster.students[0].ids == ("s12", "ab@x.edu", "ab")
    assert (roster.lms, roster.members("a")) == ("", roster.students)


@pytest.mark.parametrize(
    "text",
    [
        "Student,ID,Section\nAda B,student1,1",
        "Name,Campus ID,Phone number\nAda B,student1,555",
        'id, name, year, term, room, joined\nstudent1, "B, Ada", 2, 1, 3, 9:00',
        "Student,ID,SIS Login ID\nAda B,,student1",
    ],
)
def test_tables_that_people_typed(read, text):
    assert [student.id for student in read(text).named("Ada B")] == ["student1"]


def test_a_shared_id_never_leads_to_the_wrong_row(read):
    roster = read("Student,ID,SIS User ID,SIS Login ID\nA,11,22,a@x.edu\nB,22,33,a@y.edu\n")
    a, b = roster.students
    assert (roster.find("22"), roster.find_lms_id("22"), roster.find("a")) == (a, b, None)
    assert set(a.ids).isdisjoint(b.ids)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id\nada\nbob\nADA", "row 4: the ID ada is also in row 2"),
        ("login,email\na,x@y.z\nb,X@y.z", "row 3: the ID x@y.z is also in row 2"),
        ("id,name\n1,Ada B\n,Bob C", "row 3: Bob C has no ID"),
        ("id,name\n1.23E+11,Ada B", "a spreadsheet rounded"),
        ("name,section\nAda B,1", "no column is headed"),
        ("ada,Ada B\nbob,Bob C", "row 1: expected one ID a line"),
        ('id,name\n1,"Ada\n2,Bob', "row 2: a quote"),
        ("id,name\n", "no students"),
        ("", "empty"),
        (b"\xd0\xcf\x11\xe0\0\0\0\0", "not a table"),
        (b"PK\3\4cut short", "not a readable .xlsx"),
    ],
)
def test_a_bad_roster_names_the_file_and_the_cause(read, text, cause):
    with pytest.raises(UserError, match=f"roster.csv.*{cause}"):
        read(text)


def test_numbers_follow_the_table_s_decimal_mark(read):
    table = read("x;y\n1,5;2,25\n", read_table)
    cells = ["1,250", "1.234,5", "1.250", "2.5", "−1e3", "nan", ""]
    assert list(map(table.number, cells)) == [1.25, 1234.5, None, 2.5, -1000, None, None]


def test_formulas_stay_text_and_come_back_unchanged():
    texts = ["=1+1", "+x", "-x", "@x", "\t=1", "'=1", "'tis", "a,\rb"]
    (row,) = csv.reader(io.StringIO(write_csv([[*texts, -1.5, None]]), newline=""))
    assert not any(cell.strip().startswith(tuple("=+-@")) for cell in row[:-2])
    assert list(map(from_text, row)) == [*texts, "-1.5", ""]
