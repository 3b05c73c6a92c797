import re
import shlex
import shutil
from datetime import datetime, timezone

import pytest
from report_pages import commands, section
from support import edit, fitgrade, new, solution, write_class

from fitgrade.autograder.assignment.folder import load
from fitgrade.autograder.cli import main
from fitgrade.autograder.gradebook.book import Gradebook
from fitgrade.autograder.gradebook.report import report_page

TAG = "<script>alert(1)</script>"
ROSTER = f"id,name\nada,{TAG}\n-o'neil,Oni\ncy,Cy\ndee,Dee\neve,Eve\nfay,Fay\n"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    (root / "roster.csv").write_text(ROSTER)
    folder = new(root / "hw", "--tasks", "ols", "--fixed", "--roster", root / "roster.csv")
    edit(folder, 'title = "hw"', f'title = "{TAG}"')
    right, stamp = solution(folder), load(folder).variant_of("fay").code
    sources = {
        "ada": f"def ols(X, y):\n    print({TAG!r})\n    raise ValueError({TAG!r})\n",
        "-o'neil": f"# fitgrade stamp: issued to fay, variant {stamp}\n{right}",
        "<img src=x>": right,
    }
    hand_ins = write_class(root / "in", sources)
    (hand_ins / "cy.ipynb").write_text('{"cells": [')
    write_class(hand_ins / "dee", {"<img src=y>": right, "old": "def ols(X, y):\n    return y\n"})
    fitgrade("grade", folder, hand_ins)
    assert main(["report", str(folder)]) == 0
    return folder


@pytest.fixture
def folder(graded, tmp_path):
    return shutil.copytree(graded, tmp_path / "hw")


def page_of(folder):
    return report_page(Gradebook(load(folder)), datetime.now(timezone.utc))


def test_what_needs_attention_comes_first(graded):
    page = (graded / "report.html").read_text(encoding="utf-8")
    assert re.findall(r'<section id="(\w+)"', page)[:2] == ["attention", "scores"]
    order = (
        "Held for review 1 .*-o'neil.* Not on the roster 1 .*<img src=x>.* Unreadable 1 .*cy.ipynb"
        ".* No hand-in 2 .*eve Eve fay Fay.* Second copies 1 .*old.py"
    )
    assert re.search(order, section(page, "attention"))


def test_users_text_stays_text_and_nothing_is_fetched(graded):
    page = (graded / "report.html").read_text(encoding="utf-8")
    assert not re.search(r'<script|<img|<link|url\(|href="[^#]', page)
    assert f"ada {TAG}" in section(page, "unexplained")
    assert f"printed {TAG}" in section(page, "unexplained")
    assert "<img src=y>.py" in section(page, "attention")


def test_the_commands_settle_what_they_stand_beside(folder, monkeypatch):
    monkeypatch.chdir(folder)
    blanks = {"SCORE": "1", "TEXT": "why", "STUDENT": "eve"}
    for line in commands(page_of(folder)):
        if re.search("--variant stamp|--discard|override", line):
            assert main([blanks.get(word, word) for word in shlex.split(line)[1:]]) == 0
    left = section(page_of(folder), "attention")
    assert not re.search("Held for review|Not on the roster|Unreadable", left)
    assert "No hand-in 1" in left


def test_stale_results_are_left_out_until_the_command_regrades_them(folder, tmp_path):
    edit(folder, "# points.ols = 5", "points.ols = 5")
    page = page_of(folder)
    assert "leaves out the work of 5 students" in page
    assert not section(page, "tasks")
    fitgrade("report", folder, "--out", tmp_path / "new.html")
    page = (tmp_path / "new.html").read_text(encoding="utf-8")
    assert "incomplete" not in page
    assert "ols 50%" in section(page, "tasks")


def test_unmarked_answers_do_not_empty_the_distribution(folder, tmp_path):
    with (folder / "assignment.toml").open("a") as file:
        file.write('[[written]]\nname = "why"\nprompt = "Why?"\npoints = 2\n')
    answer = "def ols(X, y):\n    return y\n# [answer: why]\n# It is the least.\n"
    fitgrade("grade", folder, write_class(tmp_path / "in", {"eve": answer}))
    page = page_of(folder)
    assert re.search("Written answers to mark 1 .* eve", section(page, "attention"))
    assert "3 students. The tasks alone" in section(page, "scores")


@pytest.mark.parametrize("out", ["nowhere/report.html", "roster.csv", "feedback"])
def test_a_bad_place_is_named_and_nothing_is_lost(folder, out, capsys):
    assert main(["report", str(folder), "--out", str(folder / out)]) == 2
    assert str(folder / out) in capsys.readouterr().err
    assert (folder / "roster.csv").read_text() == ROSTER


def test_before_any_grading_everyone_is_missing(folder):
    for path in folder.glob("gradebook.sqlite*"):
        path.unlink()
    assert main(["report", str(folder)]) == 0
    assert "No hand-in 6" in section((folder / "report.html").read_text("utf-8"), "attention")
