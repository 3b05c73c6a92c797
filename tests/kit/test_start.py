"""`fitgrade build`, and `python check.py start`."""

import ast
import json
import os
import pty
import subprocess
import sys
import zipfile

import pytest
from kit.students import RIGHT_CENTER, append, built, check, checked, unzipped
from support import edit, fitgrade, grade, new, solution

ROSTER = "Name,Login,Student ID,Email\nAda Quill,aquill,0012345,ada.quill@example.edu\n"
ROSTER += "Bo Marsh,bmarsh,0067890,bo.marsh@example.edu\n"


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    home = tmp_path_factory.mktemp("start")
    (home / "class.csv").write_text(ROSTER)
    folder = new(home / "hw", "--tasks", "center", "--roster", home / "class.csv")
    built(folder)
    return folder


@pytest.fixture
def folder(assignment, tmp_path):
    return unzipped(assignment / "dist/hw.zip", tmp_path / "kit")


def test_any_id_of_a_student_gives_the_variant_that_is_graded(assignment, folder, tmp_path):
    assert "python check.py start ID" in check(folder, expect=2)
    codes = set()
    for typed in ("AQuill ", "12345", "Ada.Quill@example.edu"):
        check(folder, "start", typed)
        codes.add(json.loads((folder / "_fitgrade/started.json").read_text())["code"])
    (code,) = codes
    for name in ("hw.py", "hw.ipynb", "handout.html"):
        assert f"Ada.Quill@example.edu, variant {code}" in (folder / name).read_text("utf-8")
    append(folder / "hw.py", RIGHT_CENTER)
    result = grade(assignment, folder, "--student", "aquill")["aquill"]
    assert (result["status"], result["score"]) == ("graded", result["max_score"])


def test_the_kit_names_nobody(assignment):
    with zipfile.ZipFile(assignment / "dist/hw.zip") as archive:
        everything = b"".join(map(archive.read, archive.namelist())).lower()
    for word in (b"quill", b"marsh", b"0012345", b'"12345"', b"example.edu"):
        assert word not in everything


def test_an_unknown_id_needs_a_confirmation(folder):
    assert "--late" in check(folder, "start", "aquil", expect=2)
    assert not (folder / "hw.py").exists()
    assert "ready for cy" in check(folder, "start", "cy", "--late")
    keyboard, terminal = pty.openpty()
    for answer, code in ((b"\n", 2), (b"y\n", 0)):
        os.write(keyboard, answer)
        command = [sys.executable, "check.py", "start", "di"]
        done = subprocess.run(command, cwd=folder, stdin=terminal, capture_output=True, check=False)
        assert done.returncode == code
    os.close(keyboard), os.close(terminal)
    assert "issued to di," in (folder / "hw.py").read_text()


def test_starting_again_never_overwrites_work(folder):
    check(folder, "start", "bmarsh")
    check(folder, "start", "aquill")  # nothing was edited, so a wrong ID can be put right
    assert "issued to aquill" in (folder / "hw.ipynb").read_text()
    append(folder / "hw.py", RIGHT_CENTER)
    work = (folder / "hw.py").read_bytes()
    (folder / "hw.ipynb").unlink()
    assert "kept as it is" in check(folder, "start", "aquill")
    assert "started as 'aquill'" in check(folder, "start", "bmarsh", expect=2)
    (folder / "_fitgrade/started.json").unlink()  # as after unzipping anew
    assert "started as 'aquill'" in check(folder, "start", "bmarsh", expect=2)
    assert (folder / "hw.py").read_bytes() == work
    assert "issued to aquill" in (folder / "hw.ipynb").read_text()
    assert checked(folder)["student"] == "aquill"


def test_a_students_folder_is_never_passed_off_as_anothers(assignment, tmp_path):
    out = tmp_path / "out"
    fitgrade("build", assignment, "--student", "aquill", "--out", out)
    append(out / "hw.py", RIGHT_CENTER)
    refusal = fitgrade("build", assignment, "--student", "bmarsh", "--out", out, expect=2)
    assert "hw.py holds work" in refusal.stderr
    assert checked(out)["student"] == "aquill"
    assert not list(out.glob(".new-*"))
    (tmp_path / "README.md").write_text("mine")
    fitgrade("build", assignment, "--student", "aquill", "--out", tmp_path, expect=2)
    assert (tmp_path / "README.md").read_text() == "mine"


def test_a_damaged_kit_says_how_to_mend_it(folder):
    check(folder, "start", "aquill")
    append(folder / "hw.py", RIGHT_CENTER)
    (file,) = folder.glob("_fitgrade/cases/*")
    file.write_bytes(file.read_bytes()[:100])
    assert "unzip the kit here again" in check(folder, expect=2)
    (folder / "_fitgrade/manifest.json").write_text('{"format": 2}')
    assert "from another kit" in check(folder, expect=2)


@pytest.mark.parametrize(
    ("name", "stem"),
    [("test_week 1-a", "test_week 1-a"), ("check", "check_hw"), ("numpy", "numpy_hw")],
)
def test_awkward_names_titles_and_ids_stay_text(tmp_path, name, stem):
    student = 'o\'neil "<b>\\n""" é'
    folder = new(tmp_path / name, "--tasks", "center")
    title = next(s for s in (folder / "assignment.toml").read_text().split("\n") if "title" in s)
    edit(folder, title, "title = '''One-hot encoding: <i> \"\"\" \\N'''")
    fitgrade("build", folder, "--student", student)
    out = folder / "dist"
    for cell in json.loads((out / f"{stem}.ipynb").read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            ast.parse("".join(cell["source"]))
    assert '<i> """ \\N' in ast.get_docstring(ast.parse((out / f"{stem}.py").read_bytes()))
    handout = (out / "handout.html").read_text("utf-8")
    assert "<b>" not in handout and "<i>" not in handout
    append(out / f"{stem}.py", RIGHT_CENTER)
    (out / "random.py").write_text("raise SystemExit('not the standard one')")
    result = checked(out)
    assert (result["student"], result["file"]) == (student, f"{stem}.py")


def test_only_reissue_changes_issued_variants(tmp_path):
    folder = new(tmp_path / "hw", "--tasks", "center")
    fitgrade("build", folder, "--student", "ada")
    edit(folder, '"center",', '"center", "mse",')
    assert "--reissue" in fitgrade("build", folder, expect=2).stderr
    fitgrade("build", folder, "--student", "ada", "--reissue")
    assert "def mse(y, y_hat):" in (folder / "dist/hw.py").read_text("utf-8")
    append(folder / "dist/hw.py", solution(folder))
    assert list(checked(folder / "dist")["tasks"]) == ["center", "mse"]
